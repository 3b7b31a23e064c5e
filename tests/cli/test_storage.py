"""Archives, the layouts of clickhouse-backup and configuration files, all made from the sample tables."""

import gzip
import io
import json
import os
import shutil
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

from harness import SERVER, PartsTest, table

NAME = "visits"


def definition(name):
    return (SERVER / f"metadata/shop/{name}.sql").read_text()


class StorageTest(PartsTest):
    def rows(self, path, *flags):
        return self.parts("cat", path, *flags).stdout

    def assert_reads(self, path, *flags):
        self.assertEqual(self.rows(path, *flags), self.rows(table(NAME)))
        self.parts("check", path, *flags)


class Archives(StorageTest):
    def pack(self, *extra_names):
        archive = self.scratch / "in/table.tar.gz"
        archive.parent.mkdir()
        with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
            for name in extra_names:
                member = tarfile.TarInfo(name)
                member.size = 4
                tar.addfile(member, io.BytesIO(b"oops"))
            tar.add(table(NAME), f"./data/shop/{NAME}")
            tar.add(SERVER / "metadata", "./metadata")
        return archive

    def test_a_packed_data_root_has_its_definitions(self):
        archive = self.pack()
        self.assert_reads(archive)
        self.assertEqual(self.json("check", archive)["tables"][0]["not_checked"], [])
        self.parts("merge", archive, "--in-place", exits=4)

    def test_names_decide_no_path_and_nothing_is_left_behind(self):
        (temporary := self.scratch / "deep/tmp").mkdir(parents=True)
        archive = self.pack("../escaped.txt", f"{self.scratch}/absolute.txt", "data/../../escaped.txt")
        before = sorted(self.scratch.rglob("*"))
        self.parts("check", archive, env={**os.environ, "TZ": "UTC", "TMPDIR": str(temporary)})
        self.assertEqual(sorted(self.scratch.rglob("*")), before)

    def test_only_data_that_is_read_needs_scratch_space(self):
        source = self.copy_table(NAME)
        (source / "all_1_1_0/bulk.bin").write_bytes(bytes(2 << 20))
        no_scratch = {**os.environ, "TMPDIR": str(self.scratch / "absent")}
        packed = shutil.make_archive(self.scratch / "t", "gztar", source)
        self.parts("inspect", packed, "--columns", "--marks", env=no_scratch)
        self.parts("cat", f"{packed}/all_2_2_0", env=no_scratch)
        self.assertIn("TMPDIR", self.parts("cat", packed, env=no_scratch, exits=3).stderr)
        self.parts("cat", shutil.make_archive(self.scratch / "t", "tar", source), env=no_scratch)

    def test_a_member_that_outgrows_its_size_spoils_only_its_part(self):
        archive = self.scratch / "t.zip"
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for file in sorted(path for path in table(NAME).rglob("*") if path.is_file()):
                name = str(file.relative_to(table(NAME)))
                packed.writestr(name, file.read_bytes() + (bytes(1 << 22) if name == "all_1_1_0/data.bin" else b""))
            grown = packed.getinfo("all_1_1_0/data.bin")
        sizes = [struct.pack("<II", grown.compress_size, grown.file_size - less) for less in (0, 1 << 22)]
        archive.write_bytes(archive.read_bytes().replace(*sizes))
        self.assertIn("outgrows", self.parts("cat", archive, exits=3).stderr)
        self.assertEqual(self.json("check", archive, exits=1)["tables"][0]["broken_parts"], 1)

    def test_a_tar_that_ends_between_two_parts(self):
        whole = Path(shutil.make_archive(self.scratch / "t", "tar", table(NAME))).read_bytes()
        with tarfile.open(fileobj=io.BytesIO(whole)) as tar:
            members = [(member.name, member.offset) for member in tar]
        cut = next(offset for name, offset in members if "all_2_2_0" in name)
        (only_first := self.scratch / "first.tar").write_bytes(whole[:cut] + bytes(1024))
        self.parts("cat", only_first)
        zeroed = whole[:cut] + bytes(1024) + whole[cut + 1024:]
        for name, data in (("a.tar", whole[:cut]), ("b.tar.gz", gzip.compress(whole[:cut])), ("c.tar", zeroed)):
            (self.scratch / name).write_bytes(data)
            self.assertEqual(self.parts("cat", self.scratch / name, exits=3).stdout, "")
            self.parts("check", self.scratch / name, exits=1)

    def test_a_part_that_is_a_link_to_nowhere(self):
        source = self.copy_table(NAME)
        shutil.rmtree(source / "all_2_2_0")
        (source / "all_2_2_0").symlink_to(self.scratch / "unmounted")
        for path in (source, shutil.make_archive(self.scratch / "t", "tar", source)):
            self.assertIn("all_2_2_0", self.parts("cat", path, exits=3).stderr)

    def test_holes_read_as_zeros(self):
        source = self.copy_table(NAME)
        for file in source.glob("*/*.bin"):
            size = file.stat().st_size
            os.truncate(file, 0)
            os.truncate(file, size)
        for flags in (["-cSf"], ["--format=posix", "-cSzf"]):
            subprocess.run(["tar", "-C", source, *flags, self.scratch / "t.tar", "."], check=True)
            report = self.json("check", self.scratch / "t.tar", exits=1)["tables"][0]
            causes = {finding["cause"] for finding in report["findings"] if finding["kind"] == "broken_file"}
            self.assertTrue(causes and all("only zero bytes" in cause for cause in causes), causes)

    def test_a_zstd_window_of_two_gibibytes(self):
        """A frame of uncompressed blocks, by RFC 8878."""
        tar = Path(shutil.make_archive(self.scratch / "t", "tar", table(NAME))).read_bytes()
        blocks = [tar[at:at + 65536] for at in range(0, len(tar), 65536)]
        frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3])
        frame += b"".join((len(block) << 3).to_bytes(3, "little") + block for block in blocks) + b"\1\0\0"
        (archive := self.scratch / "t.tar.zst").write_bytes(frame)
        self.assertEqual(self.rows(archive), self.rows(table(NAME)))
        archive.write_bytes(frame[:len(frame) // 2])
        self.assertIn("cut short", self.parts("cat", archive, exits=3).stderr)

    def test_another_file_is_named_as_such(self):
        self.assertIn("nor a zip or tar", self.parts("check", SERVER / "metadata/shop.sql", exits=3).stderr)


class BackupTool(StorageTest):
    """The layouts follow the tool's source; it is not run."""

    def setUp(self):
        super().setUp()
        listed = self.json("inspect", table(NAME))["tables"][0]["parts"]
        self.names = [part["name"] for part in listed if part["active"]]

    def backup(self, name, parts, index=None, **fields):
        """Writes the lists, and returns the table's directory in shadow/."""
        root = self.scratch / "backup" / name
        (root / "metadata/my%2Ddb").mkdir(parents=True)
        query = definition(NAME)
        (root / "metadata/my%2Ddb/t.json").write_text(json.dumps({"query": query, "parts": parts, **fields}))
        tables = [{"database": "my-db", "table": "t"}]
        (root / "metadata.json").write_text(json.dumps({"backup_name": name, "tables": tables, **(index or {})}))
        (shadow := root / "shadow/my%2Ddb/t").mkdir(parents=True)
        return shadow

    def listed(self, names, **fields):
        return [{"name": name, **fields} for name in names]

    def copy_parts(self, names, directory):
        for name in names:
            shutil.copytree(table(NAME) / name, directory / name)

    def pack(self, archive, files):
        with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
            for file in files:
                tar.add(file, str(file.relative_to(table(NAME))))

    def test_local_directories(self):
        shadow = self.backup("b", {"default": self.listed(self.names)})
        self.copy_parts(self.names, shadow / "default")
        for path in (self.scratch / "backup", shadow, shadow / "default"):
            self.assert_reads(path)
        self.assertEqual(self.rows(shadow / "default" / self.names[0]), self.rows(table(NAME) / self.names[0]))
        report = self.json("check", self.scratch / "backup/b")["tables"][0]
        self.assertEqual((report["name"], report["not_checked"]), ("my-db.t", []))
        shutil.rmtree(shadow / "default" / self.names[0])
        self.assertIn(self.names[0], self.parts("check", self.scratch / "backup/b", exits=1).stdout)
        self.parts("cat", self.scratch / "backup/b", exits=3)
        (self.scratch / "backup/b/metadata/my%2Ddb/t.json").unlink()
        self.parts("check", self.scratch / "backup/b", exits=1)

    def test_the_share_of_another_disk(self):
        parts = {"default": self.listed(self.names[:1]), "cold": self.listed(self.names[1:])}
        shadow = self.backup("b", parts, {"disks": {"cold": str(self.scratch / "absent")}})
        self.copy_parts(self.names[:1], shadow / "default")
        self.copy_parts(self.names[1:], self.scratch / "cold/backup/b/shadow/my%2Ddb/t/cold")
        self.assertIn("--disk cold=", self.parts("cat", shadow, exits=4).stderr)
        self.assertEqual(self.json("check", shadow, exits=(0, 4))["tables"][0]["findings"], [])
        self.assert_reads(shadow, "--disk", f"cold={self.scratch}/cold")

    def test_archives_by_size(self):
        shadow = self.backup("b", {"default": self.listed(self.names)})
        files = sorted(path for name in self.names for path in (table(NAME) / name).rglob("*") if path.is_file())
        self.pack(shadow / "default_1.tar.gz", files[:3])
        self.pack(shadow / "default_2.tar.gz", files[3:])
        self.assert_reads(shadow)

    def test_archives_by_part_and_required_parts(self):
        old, new = self.names[:1], self.names[1:]
        self.pack(self.backup("full", {"hot": self.listed(old)}) / f"hot_{old[0]}.tar.gz", [table(NAME) / old[0]])
        self.backup("second", {"default": self.listed(old, required=True)}, {"required_backup": "full"})
        parts = {"default": self.listed(old, required=True) + self.listed(new)}
        shadow = self.backup("third", parts, {"required_backup": "second"})
        for name in new:
            self.pack(shadow / f"default_{name}.tar.gz", [table(NAME) / name])
        self.assert_reads(shadow)
        moved = (self.scratch / "backup/full").rename(self.scratch / "moved")
        self.assertIn("--base-backup", self.parts("cat", shadow, exits=3).stderr)
        self.assert_reads(shadow, "--base-backup", moved)

    def test_parts_that_the_tool_left_out(self):
        broken = {"default": self.listed(self.names[1:])}
        shadow = self.backup("b", {"default": self.listed(self.names[:1])}, broken_parts=broken)
        self.copy_parts(self.names[:1], shadow / "default")
        self.assertIn(self.names[1], self.parts("check", shadow, exits=1).stdout)
        self.parts("cat", shadow, exits=3)
        self.assertEqual(self.rows(shadow, "--allow-partial"), self.rows(table(NAME) / self.names[0]))

    def test_the_server_does_not_make_up_for_a_copy(self):
        parts = {"default": self.listed(self.names[:1]), "cold": self.listed(self.names[1:])}
        disks = {"default": str(self.scratch), "cold": str(self.scratch / "cold")}
        shadow = self.backup("b", parts, {"disks": disks})
        self.copy_parts(self.names[:1], shadow / "default")
        self.copy_parts(self.names[1:], self.scratch / "cold/backup/b/shadow/my%2Ddb/t/cold")
        self.assert_reads(shadow)
        copy = shutil.copytree(self.scratch / "backup/b", self.scratch / "copy/b")
        self.parts("cat", copy, exits=4)
        index = json.loads((copy / "metadata.json").read_text())
        (copy / "metadata.json").write_text(json.dumps({**index, "data_format": "directory"}))
        self.parts("check", copy, exits=1)

    def test_an_upload_that_lacks_an_archive_or_its_list(self):
        archives = {"default": ["default_1.tar.gz", "default_2.tar.gz"]}
        shadow = self.backup("b", {"default": self.listed(self.names)}, {"data_format": "gzip"}, files=archives)
        self.pack(shadow / "default_1.tar.gz", [table(NAME) / name for name in self.names])
        self.assertIn("default_2.tar.gz", self.parts("check", shadow, exits=1).stdout)
        (self.scratch / "backup/b/metadata.json").unlink()
        self.assertIn("metadata.json", self.parts("cat", self.scratch / "backup/b", exits=3).stderr)

    def test_a_download_to_other_disks(self):
        moved = self.listed(self.names[1:], rebalanced_disk="default")
        shadow = self.backup("b", {"default": self.listed(self.names[:1]), "cold": moved})
        self.copy_parts(self.names, shadow / "default")
        self.assert_reads(shadow)

    def test_an_unfinished_mutation_that_changes_what_a_column_shows(self):
        for name, command, exits in (("a", "DELETE WHERE 1", 0), ("b", "CLEAR COLUMN hits", 4)):
            shadow = self.backup(name, {"default": self.listed(self.names)}, mutations=[{"command": command}])
            self.copy_parts(self.names, shadow / "default")
            self.parts("cat", shadow, exits=exits)
            self.parts("merge", shadow, "--dry-run", "--setting", "materialize_projections_on_merge=1", exits=exits)

    def test_a_name_that_leads_outside_is_damage(self):
        self.backup("b", {"default": self.listed(["../../all_1_1_0"])})
        self.assertIn("leads outside", self.parts("cat", self.scratch / "backup/b", exits=3).stderr)


class Configuration(StorageTest):
    def write(self, name, body, before=""):
        (file := self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{before}<clickhouse>{body}</clickhouse>")
        return file

    def epoch(self, *flags, path=table("cities"), **options):
        """Prints the start of 1970 in the server's zone."""
        column = "(epoch DateTime DEFAULT toDateTime(0), "
        (schema := self.scratch / "t.sql").write_text(definition("cities").replace("(", column, 1))
        return self.parts("cat", path, "--schema", schema, "--columns", "epoch", "--limit", 1, *flags, **options)

    def test_overrides_are_merged_in_order(self):
        header = '\ufeff<?xml version="1.0"?>\r\n<!-- a comment -->\r\n'
        config = self.write("etc/config.xml", "<timezone>\r\n  Europe/Lisbon\r\n</timezone>", header)
        self.write("etc/config.d/a.xml", "<timezone>America/Lima</timezone>")
        self.write("etc/config.d/b.xml", '<timezone replace="1">Asia/Tokyo</timezone>')
        done = self.epoch("--config", config)
        self.assertEqual(done.stdout, "1970-01-01 09:00:00\n")
        self.assertIn("the time zone Asia/Tokyo", done.stderr)
        self.assertEqual(self.epoch("--config", config, "--timezone", "UTC").stdout, "1970-01-01 00:00:00\n")
        self.write("etc/config.d/c.xml", '<timezone remove="1"/>')
        self.assertEqual(self.epoch("--config", config).stdout, "1970-01-01 00:00:00\n")

    def test_what_only_a_server_can_read_is_refused(self):
        for name, body in (("a.xml", '<timezone from_env="ZONE"/>'), ("b.yaml", "")):
            self.assertIn("preprocessed_configs", self.epoch("--config", self.write(name, body), exits=4).stderr)

    def test_a_value_that_a_server_left_unfilled_is_the_default(self):
        body = '<timezone replace="1" from_env="UNSET">Asia/Tokyo</timezone><include incl="nothing"/>'
        config = self.write("root/preprocessed_configs/config.xml", body)
        self.assertEqual(self.epoch("--config", config).stdout, "1970-01-01 09:00:00\n")

    def test_a_setting_that_changes_no_part_may_come_from_anywhere(self):
        body = '<merge_tree><{0} replace="1" from_env="LIMIT">50</{0}></merge_tree>'.format
        self.epoch("--config", self.write("a.xml", body("max_suspicious_broken_parts")))
        self.epoch("--config", self.write("b.xml", body("index_granularity")), exits=4)

    def test_remove_holds_within_a_new_section(self):
        config = self.write("etc/config.xml", "")
        self.write("etc/config.d/a.xml", '<merge_tree><index_granularity remove="1"/></merge_tree>')
        self.epoch("--config", config)

    def test_inclusions_are_followed_or_refused(self):
        extra = self.write("extra.xml", "<zone>Asia/Tokyo</zone><all><timezone>Asia/Tokyo</timezone></all>")
        for body in ('<include incl="all"/>', '<include incl="all" merge="true"/>', '<timezone incl="zone"/>'):
            config = self.write("config.xml", f"<include_from>{extra}</include_from>{body}")
            self.assertEqual(self.epoch("--config", config).stdout, "1970-01-01 09:00:00\n")
            self.epoch("--config", self.write("config.xml", f"<include_from>/absent</include_from>{body}"), exits=4)
        for body in ('<include from_zk="/all"/>', '<storage_configuration from_zk="/disks"/>'):
            self.epoch("--config", self.write("config.xml", body), exits=4)
        circle = self.write("extra.xml", '<all><include incl="all"/></all>')
        config = self.write("config.xml", f'<include_from>{circle}</include_from><include incl="all"/>')
        self.epoch("--config", config, exits=4)

    def test_a_broken_file_is_named_and_not_quoted(self):
        config = self.write("config.xml", "\n<key>hunter2</kye>")
        message = self.epoch("--config", config, exits=3).stderr
        self.assertIn("line 2", message)
        self.assertNotIn("hunter2", message)

    def test_a_broken_file_in_the_data_root_may_hide_a_disk(self):
        copy = self.copy_table("cities")
        self.write("server/preprocessed_configs/config.xml", "<unclosed>")
        self.assertIn("may name other disks", self.epoch(path=copy, exits=4).stderr)
        self.assertIn("configuration is not used", self.epoch("--allow-partial", path=copy).stderr)
        self.parts("merge", copy, "--in-place", exits=4)

    def test_replicated_defaults_stand_above_the_others(self):
        section = "<{0}><min_bytes_for_wide_part>{1}</min_bytes_for_wide_part></{0}>".format
        config = self.write("config.xml", section("merge_tree", 0) + section("replicated_merge_tree", 10**9))
        for engine, is_compact in (("MergeTree", False), ("ReplicatedMergeTree('/t', 'r')", True)):
            (schema := self.scratch / "t.sql").write_text(definition("cities").replace("MergeTree", engine))
            output = self.scratch / str(is_compact)
            flags = "--schema", schema, "--trust-schema", "--config", config
            done = self.parts("merge", table("cities"), *flags, "--output", output)
            self.assertEqual(any(output.glob("*/data.bin")), is_compact)
            self.assertEqual("Keeper" in done.stderr, is_compact)

    def test_a_missing_zone_file_is_not_utc(self):
        self.assertIn("Nowhere/Land", self.epoch(env={**os.environ, "TZ": "Nowhere/Land"}, exits=4).stderr)
