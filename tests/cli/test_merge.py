"""What merge and materialize refuse and promise. The differential tests hold their rows against ClickHouse."""

import fcntl
import re
import shlex
import shutil
import subprocess

from harness import PARTS, ROOT, PartsTest, digest, table


class Merge(PartsTest):
    def setUp(self):
        super().setUp()
        self.out = self.scratch / "out"

    def refused(self, *args, exits=4):
        said = self.parts("merge", *args, "--output", self.out, exits=exits).stderr
        self.assertEqual(list(self.out.glob("*")), [])
        return said

    def redefine(self, copy, old, new):
        definition = copy.parents[2] / "metadata/shop" / f"{copy.name}.sql"
        self.assertIn(old, definition.read_text())
        definition.write_text(definition.read_text().replace(old, new))

    def test_argument_order_does_not_matter(self):
        sources = sorted(table("cities").glob("all_*"))
        self.parts("merge", *sources, "--output", self.out)
        self.parts("merge", *reversed(sources), "--output", self.scratch / "other")
        self.assertEqual(digest(self.out), digest(self.scratch / "other"))
        ids = self.parts("cat", self.out / "all_1_2_1", "--columns", "id").stdout.split()
        self.assertEqual(ids, ["10", "20", "30", "40"])

    def test_a_setting_that_does_nothing_gets_a_warning(self):
        for setting, warning in (("old_parts_lifetime=1", "has no effect"), ("index_granlarity=1", "is unknown")):
            self.assertIn(warning, self.parts("merge", table("cities"), "--dry-run", "--setting", setting).stderr)
        honoured = self.parts("merge", table("cities"), "--dry-run", "--setting", "index_granularity=1")
        self.assertEqual(honoured.stderr, "")

    def test_a_skipped_part(self):
        copy = self.copy_table("cities")
        shutil.copytree(copy / "all_1_1_0", copy / "all_3_3_0")
        self.assertIn("all_2_2_0 lies between", self.refused(copy / "all_1_1_0", copy / "all_3_3_0"))

    def test_intersecting_parts(self):
        copy = self.copy_table("cities")
        (copy / "all_1_1_0").rename(copy / "all_1_3_1")
        (copy / "all_2_2_0").rename(copy / "all_3_4_1")
        self.assertIn("intersect", self.refused(copy))

    def test_a_pending_mutation(self):
        copy = self.copy_table("cities")
        (copy / "mutation_3.txt").write_text(
            "format version: 1\ncreate time: 2026-01-01 00:00:00\ncommands: (UPDATE sales = 9 WHERE id = 10)\n"
        )
        self.assertIn("UPDATE sales = 9 WHERE id = 10) stays pending", self.parts("merge", copy, "--dry-run").stderr)
        self.parts("merge", copy, "--apply-mutations", "--output", self.out)
        self.assertEqual(self.parts("cat", self.out / "all_1_2_1_3", "--columns", "sales").stdout.split(), list("9679"))

    def test_a_mutation_that_is_not_understood(self):
        copy = self.copy_table("cities")
        (copy / "mutation_3.txt").write_text("format version: 1\ncommands: (SHUFFLE COLUMN sales)\n")
        self.assertIn("mutation_3.txt", self.refused(copy))

    def test_a_patch_part_that_names_no_rows(self):
        copy = self.copy_table("cities")
        shutil.copytree(copy / "all_1_1_0", copy / f"patch-{'0' * 32}-all_4_4_0_3")
        self.assertIn("source_parts.dat", self.refused(copy, exits=3))

    def test_an_uncommitted_transaction(self):
        copy = self.copy_table("cities")
        (copy / "all_2_2_0/txn_version.txt").write_text(f"version: 1\ncreation_tid: (40, 33, {'0' * 32})")
        self.assertIn("did not commit", self.refused(copy))

    def test_a_key_that_the_rows_are_not_sorted_by(self):
        copy = self.copy_table("cities")
        self.redefine(copy, "ORDER BY id", "ORDER BY id DESC")
        self.assertIn("not sorted", self.refused(copy, exits=3))

    def test_a_key_that_the_index_does_not_fit(self):
        copy = self.copy_table("events")
        self.redefine(copy, "ORDER BY (user_id, ts)", "ORDER BY user_id")
        self.assertIn("primary key", self.refused(copy))

    def test_graphite(self):
        copy = self.copy_table("cities")
        self.redefine(copy, "= MergeTree", "= GraphiteMergeTree('rollup')")
        self.assertIn("Graphite", self.refused(copy))

    def test_too_little_memory(self):
        self.assertIn("--memory-limit", self.refused(table("events"), "--memory-limit", "4MiB"))

    def test_the_refusal_of_different_projections_prints_its_remedy(self):
        copy = self.copy_table("visits")
        command = shlex.split(self.refused(copy).splitlines()[-1])
        self.parts(*command[1:])
        self.parts("inspect", copy, "--require-projection", "by_city")
        merged = self.json("merge", copy, "--output", self.out)["parts"][0]
        self.assertEqual(merged["projections"], [{"name": "by_city", "action": "merged"}])

    def test_materialize_rebuilds_a_projection_with_a_flipped_byte(self):
        copy = self.copy_table("visits")
        file = next(copy.glob("*/by_city.proj/*.bin"))
        file.write_bytes(bytes([file.read_bytes()[0] ^ 1]) + file.read_bytes()[1:])
        before = digest(copy)
        written = self.json("materialize", copy, "--projection", "by_city", "--output", self.out)["parts"]
        self.assertIn(file.parents[1].name, [part["name"] for part in written if part["built"]])
        self.parts("check", *self.out.glob("all_*"), "--schema", copy.parents[2] / "metadata/shop/visits.sql")
        self.assertEqual(digest(copy), before)

    def test_in_place(self):
        copy = self.copy_table("cities")
        with open(copy.parents[2] / "status", "w") as status:
            fcntl.flock(status, fcntl.LOCK_EX)
            self.parts("merge", copy, "--in-place", exits=4)
        self.assertEqual([part["name"] for part in self.json("merge", copy, "--in-place")["parts"]], ["all_1_2_1"])
        self.assertEqual(self.json("merge", copy, "--in-place")["skipped_partitions"], ["all"])

    def test_an_existing_part_is_never_replaced(self):
        self.parts("merge", table("cities"), "--output", self.out)
        self.parts("merge", table("cities"), "--output", self.out)
        before = digest(self.out)
        other_codec = ["--setting", "default_compression_codec=ZSTD(1)"]
        self.parts("merge", table("cities"), "--output", self.out, *other_codec, exits=3)
        self.assertEqual(digest(self.out), before)

    def test_a_dry_run_writes_nothing(self):
        planned = self.json("merge", table("events"), "--output", self.out, "--dry-run")["parts"]
        self.assertEqual([part["partition_id"] for part in planned], ["202601", "202602"])
        self.assertFalse(self.out.exists())

    def test_the_recipe_that_spreads_partitions(self):
        manual = (ROOT / "man/parts-performance.7.md").read_text()
        recipe = re.findall(r"(?s)```sh\n(parts merge .*?)```", manual)[0]
        env = {"PATH": f"{PARTS.parent}:/usr/bin:/bin", "HOME": str(self.scratch)}
        env |= {"table": str(table("events")), "out": str(self.out), "hosts": ":"}
        subprocess.run(["bash", "-euo", "pipefail", "-c", recipe], env=env, check=True, capture_output=True)
        self.parts("merge", table("events"), "--output", self.scratch / "whole")
        outputs = self.out, self.scratch / "whole"
        pieces, whole = ({part.name: digest(part) for part in out.glob("2*")} for out in outputs)
        self.assertEqual((pieces, len(pieces)), (whole, 2))
