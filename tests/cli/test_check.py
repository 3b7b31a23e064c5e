import os
import shlex
import shutil
import subprocess

from damage import flip, transplant
from harness import PARTS, SERVER, PartsTest, digest, table


class Check(PartsTest):
    def report(self, *args, exits=1):
        (found,) = self.json("check", *args, exits=exits)["tables"]
        return found

    def of_kind(self, report, kind):
        return [item for item in report["findings"] + report["notes"] if item["kind"] == kind]

    def test_sound_tables_have_no_findings_and_stay_unchanged(self):
        before = digest(SERVER)
        self.assertTrue(self.json("check", SERVER)["ok"])
        self.assertEqual(digest(SERVER), before)

    def test_without_a_definition_it_says_what_it_left_out(self):
        loose = shutil.copytree(table("events"), self.scratch / "events")
        self.assertIn("sort order", self.report(loose, exits=0)["not_checked"][0]["cause"])

    def test_every_fault_is_found_in_one_pass(self):
        events = self.copy_table("events")
        flip(events / "202601_2_2_0/url.bin")
        zeroed = events / "202601_2_2_0/ms.bin"
        zeroed.write_bytes(bytes(zeroed.stat().st_size))
        (events / "202601_3_3_0/primary.cidx").unlink()
        (events / "202601_5_5_0/stray").write_text("x")
        flip(events / "202602_4_4_0/daily.proj/data.bin")
        report = self.report(events)
        causes = {(item["part"], item["file"]): item["cause"] for item in report["findings"] if item["file"]}
        expected = {
            ("202601_2_2_0", "url.bin"): "checksum",
            ("202601_2_2_0", "ms.bin"): "zero bytes",
            ("202601_3_3_0", "primary.cidx"): "missing",
            ("202601_5_5_0", "stray"): "does not list",
            ("202602_4_4_0", "daily.proj/data.bin"): "checksum",
        }
        self.assertEqual(causes.keys(), expected.keys())
        for place, cause in expected.items():
            self.assertIn(cause, causes[place])
        broken = [item["part"] for item in self.of_kind(report, "broken_part")]
        self.assertEqual(broken, ["202601_2_2_0", "202601_3_3_0"])
        self.assertEqual([item["part"] for item in self.of_kind(report, "broken_projection")], ["202602_4_4_0"])
        self.assertTrue(all(item["remedy"] for item in report["findings"]))

    def test_quick_compares_sizes_only(self):
        cities = self.copy_table("cities")
        flip(cities / "all_1_1_0/data.bin")
        self.parts("check", cities, "--quick")
        (cities / "all_1_1_0/data.bin").write_bytes(b"")
        self.assertIn("all_1_1_0/data.bin", self.parts("check", cities, "--quick", exits=1).stdout)

    def test_a_broken_part_is_harmless_only_while_its_sources_are_whole(self):
        cities = self.copy_table("cities")
        for file in shutil.copytree(cities / "all_1_1_0", cities / "all_1_2_1").iterdir():
            file.write_bytes(b"")
        (verdict,) = self.of_kind(self.report(cities), "broken_part")
        self.assertEqual((verdict["rows_at_risk"], verdict["parts"]), (False, ["all_1_1_0", "all_2_2_0"]))
        flip(cities / "all_2_2_0/data.bin")
        (verdict,) = self.of_kind(self.report(cities), "broken_part")
        self.assertEqual((verdict["rows_at_risk"], verdict["parts"]), (True, ["all_1_1_0"]))

    def test_a_block_of_another_partition_is_no_gap_among_the_sources(self):
        events = self.copy_table("events")
        for file in shutil.copytree(events / "202601_3_3_0", events / "202601_2_5_1").glob("*.*[!j]"):
            file.write_bytes(b"")
        for gone, at_risk in ((None, False), ("202602_4_4_0", True)):
            if gone:
                shutil.rmtree(events / gone)
            (verdict,) = self.of_kind(self.report(events), "broken_part")
            self.assertEqual(verdict["rows_at_risk"], at_risk)

    def test_intersecting_parts_come_with_a_set_to_keep_and_safe_commands(self):
        home = self.scratch / "it's $(here)"
        (home / "detached").mkdir(parents=True)
        for name in ("all_1_4_1", "all_3_8_1", "all_5_9_1"):
            shutil.copytree(table("cities") / "all_1_1_0", home / name)
        report = self.report(home)
        ranges = [(item["min_block_number"], item["max_block_number"]) for item in report["findings"]]
        self.assertEqual(ranges, [(3, 4), (5, 8)])
        (advice,) = self.of_kind(report, "parts_to_keep")
        self.assertEqual(advice["parts"], ["all_1_4_1", "all_5_9_1"])
        self.parts(*shlex.split(advice["commands"][0])[1:])
        self.assertEqual([part.name for part in home.glob("detached/*")], ["ignored_all_3_8_1"])

    def test_leftovers_are_notes(self):
        cities = self.copy_table("cities")
        shutil.copytree(cities / "all_1_1_0", cities / "tmp_merge_all_1_2_1")
        shutil.copytree(cities / "all_1_1_0", cities / "detached/ignored_all_7_7_0")
        shutil.move(cities / "all_2_2_0", cities / "detached")
        report = self.report(cities, exits=0)
        verdicts = {item["part"]: item["duplicates_rows"] for item in self.of_kind(report, "detached_part")}
        self.assertEqual(verdicts, {"detached/all_2_2_0": False, "detached/ignored_all_7_7_0": True})
        size = sum(file.stat().st_size for file in (cities / "all_1_1_0").iterdir())
        self.assertEqual(self.of_kind(report, "temporary_parts")[0]["bytes"], size)
        self.assertIn("1 row", self.of_kind(self.report(table("orders"), exits=0), "covered_rows")[0]["cause"])
        self.assertTrue(self.of_kind(self.json("check", table("orders"), "--quick")["tables"][0], "covered_parts"))
        self.assertTrue(self.of_kind(self.report(table("visits"), exits=0), "missing_projection"))

    def test_files_that_belong_to_other_rows(self):
        cases = (
            ("cities", "all_2_2_0", "all_1_1_0", "primary.cidx", "wrong_primary_index"),
            ("events", "202602_4_4_0", "202601_3_3_0", "minmax_ts.idx", "wrong_min_max"),
            ("events", "202602_4_4_0", "202601_3_3_0", "partition.dat", "wrong_partition"),
            ("events", "202601_5_5_0", "202601_3_3_0", "by_city.proj", "projection_mismatch"),
            ("events", "202601_5_5_0", "202601_3_3_0", "daily.proj", "projection_mismatch"),
        )
        for name, donor, victim, pattern, kind in cases:
            with self.subTest(pattern):
                copy = self.copy_table(name)
                transplant(copy / donor, copy / victim, pattern)
                self.assertEqual([item["part"] for item in self.of_kind(self.report(copy), kind)], [victim])
                shutil.rmtree(copy)

    def test_a_definition_that_the_rows_do_not_fit(self):
        cases = (
            ("events", "ORDER BY (user_id, ts)", "ORDER BY (user_id, ts DESC)", "unsorted_rows"),
            ("events", "PROJECTION daily", "PROJECTION weekly", "undeclared_projection"),
            ("events", "ORDER BY city,", "WHERE ms > 5 ORDER BY city,", "projection_mismatch"),
            ("indexed", "hashes (user_id,", "hashes (user_id + 1,", "wrong_skip_index"),
            ("indexed", "ngrams lower(city)", "ngrams upper(city)", "wrong_skip_index"),
            ("indexed", "(ms, price, city)", "(toUInt32(ms + 1), price, city)", "wrong_skip_index"),
        )
        for name, old, new, kind in cases:
            with self.subTest(new):
                definition = " ".join((SERVER / f"metadata/shop/{name}.sql").read_text().split())
                self.assertIn(old, definition)
                (self.scratch / "t.sql").write_text(definition.replace(old, new))
                report = self.report(table(name), "--schema", self.scratch / "t.sql", "--trust-schema")
                self.assertTrue(self.of_kind(report, kind))

    def test_the_files_beside_the_parts(self):
        orders = self.copy_table("orders")
        definition = orders.parents[2] / "metadata/shop/orders.sql"
        files = [orders / "format_version.txt", orders / "mutation_2.txt", definition]
        for file in files:
            file.write_bytes(b"")
        found = [item["file"].split("/")[-1] for item in self.of_kind(self.report(orders), "broken_table_file")]
        self.assertEqual(found, [file.name for file in files])

    def test_another_streams_marks(self):
        part = self.copy_table("events") / "202601_2_2_0"
        shutil.copy(part / "user_id.cmrk2", part / "ms.cmrk2")
        (part / "checksums.txt").unlink()
        self.assertEqual([item["file"] for item in self.of_kind(self.report(part), "wrong_marks")], ["ms.cmrk2"])

    def test_a_changed_name_in_columns_txt(self):
        events = self.copy_table("events")
        for part in ("202601_2_2_0", "202601_3_3_0"):
            listing = events / part / "columns.txt"
            listing.write_text(listing.read_text().replace("`tags`", "`dags`"))
            self.assertIn(f"{part}/columns.txt", self.parts("check", events / part, exits=1).stdout)
            self.parts("merge", events / part, "--output", self.scratch / "out", exits=3)

    def test_hundreds_of_like_parts_are_shown_as_one(self):
        cities = self.copy_table("cities")
        for block in range(3, 303):
            (part := cities / f"all_{block}_{block}_0").mkdir()
            for file in (cities / "all_1_1_0").iterdir():
                (part / file.name).touch()
        lines = self.parts("check", cities, exits=1).stdout.splitlines()
        self.assertLess(len(lines), 25)
        self.assertIn("299 parts like it", " ".join(lines))
        self.assertIn("302 parts checked, 300 broken, 300 with rows at risk.", lines)
        self.assertIn("all_302_302_0", self.parts("check", cities, "--all", exits=1).stdout)

    def test_a_script_replaces_no_other_file(self):
        script = self.scratch / "repair.sh"
        for _ in range(2):
            self.parts("check", table("cities"), "--repair-script", script)
        self.assertIn("nothing to repair", script.read_text())
        subprocess.run([script], check=True)
        script.write_text("mine")
        self.parts("check", table("cities"), "--repair-script", script, exits=2)
        self.assertEqual(script.read_text(), "mine")

    def test_a_script_takes_names_as_text_and_keeps_the_options(self):
        home = shutil.copytree(table("events"), self.scratch / "it's $(touch hit)\n`touch hit` *")
        shutil.copy(SERVER / "metadata/shop/events.sql", self.scratch / "a b.sql")
        (home / "202601_3_3_0/primary.cidx").unlink()
        self.parts("check", home, "--schema", "a b.sql", "--repair-script", "repair.sh", exits=1, cwd=self.scratch)
        env = {**os.environ, "TZ": "UTC", "PATH": f"{PARTS.parent}:{os.environ['PATH']}"}
        subprocess.run(["sh", self.scratch / "repair.sh"], env=env, capture_output=True, check=True)
        self.assertEqual(self.parts("cat", home).stdout, self.parts("cat", table("events")).stdout)
        self.assertFalse((self.scratch / "hit").exists())

    def test_a_given_definition_that_no_part_fits_gets_no_repair(self):
        cities = self.copy_table("cities")
        (self.scratch / "t.sql").write_text("CREATE TABLE t (id UInt32, city String) ENGINE = MergeTree ORDER BY city")
        findings = self.report(cities, "--schema", self.scratch / "t.sql", "--trust-schema")["findings"]
        self.assertEqual([item["commands"] for item in findings if item["commands"] or item["repairable"]], [])
