import os
import shutil

from damage import flip
from harness import PartsTest, table

WIDE = "202601_2_2_0"
COMPACT = "202601_5_5_0"


class Salvage(PartsTest):
    def setUp(self):
        super().setUp()
        self.events = self.copy_table("events")
        self.schema = ("--schema", self.events.parents[2] / "metadata/shop/events.sql")
        self.out = self.scratch / "out"

    def rows(self, part, *flags):
        return self.parts("cat", part, *flags).stdout.splitlines()

    def salvage(self, name, *flags, exits):
        shutil.rmtree(self.out, ignore_errors=True)
        result = self.json("salvage", self.events / name, "--output", self.out, *flags, exits=exits)
        for part in result["parts"]:
            self.parts("check", part["path"], *self.schema)
            self.parts("inspect", part["path"], "--require-projection", "by_city", "--require-projection", "daily")
        return result

    def assert_only_listed_rows_are_lost(self, name, result):
        sound = self.rows(table("events") / name)
        (lost,) = result["lost"]
        self.assertEqual(self.rows(self.out / name), sound[:lost["first_row"]] + sound[lost["last_row"] + 1:])
        time, user = sound[lost["first_row"]].split("\t")[:2]
        self.assertEqual(lost["first_key"], f"({user}, '{time}')")

    def test_a_bad_byte_costs_one_granule(self):
        flip(self.events / COMPACT / "data.bin")
        result = self.salvage(COMPACT, exits=1)
        self.assertEqual(result["lost_rows"], 128)
        self.assert_only_listed_rows_are_lost(COMPACT, result)

    def test_the_rows_before_a_cut_survive(self):
        data = self.events / COMPACT / "data.bin"
        os.truncate(data, data.stat().st_size * 2 // 3)
        self.assert_only_listed_rows_are_lost(COMPACT, self.salvage(COMPACT, exits=1))

    def test_lost_metadata_costs_no_row(self):
        for name in (WIDE, COMPACT):
            for file in ("checksums.txt", "count.txt", "primary.cidx", "partition.dat", "minmax_ts.idx", "columns.txt"):
                (self.events / name / file).unlink()
            shutil.rmtree(self.events / name / "by_city.proj")
            self.salvage(name, exits=0)
            self.assertEqual(self.rows(self.out / name), self.rows(table("events") / name))

    def test_sparse_columns_are_not_misread_when_their_forms_are_lost(self):
        for name in (WIDE, COMPACT):
            self.assertIn("Sparse", (self.events / name / "serialization.json").read_text())
            for file in ("serialization.json", "checksums.txt"):
                (self.events / name / file).unlink()
                self.salvage(name, exits=0)
                self.assertEqual(self.rows(self.out / name), self.rows(table("events") / name))

    def test_defaults_are_filled_in_only_on_request(self):
        (self.events / WIDE / "url.bin").unlink()
        self.assertEqual(self.salvage(WIDE, exits=1)["parts"], [])
        self.assertEqual(list(self.out.iterdir()), [])
        self.assertEqual(self.salvage(WIDE, "--fill-defaults", exits=0)["filled"][0]["columns"], ["url"])
        self.assertEqual(set(self.rows(self.out / WIDE, "--columns", "url")), {""})
        others = ("--columns", "ts,user_id,city,ms,price,tags,refund")
        self.assertEqual(self.rows(self.out / WIDE, *others), self.rows(table("events") / WIDE, *others))

    def test_no_default_stands_in_for_a_key(self):
        (self.events / WIDE / "user_id.bin").unlink()
        self.assertEqual(self.salvage(WIDE, "--fill-defaults", exits=1)["parts"], [])

    def test_deleted_rows_stay_deleted(self):
        part = self.copy_table("orders") / "all_1_1_1_2"
        for out in (self.scratch / "with_columns_txt", self.scratch / "without"):
            self.parts("salvage", part, "--output", out)
            self.assertEqual(self.rows(out / part.name, "--columns", "id"), ["1", "3"])
            (part / "columns.txt").unlink(missing_ok=True)

    def test_rows_out_of_order_are_refused(self):
        (self.scratch / "t.sql").write_text("CREATE TABLE t (id UInt32, city String, sales UInt32) ORDER BY city")
        part = table("cities") / "all_1_1_0"
        schema = "--schema", self.scratch / "t.sql", "--trust-schema"
        done = self.parts("salvage", part, *schema, "--output", self.out, exits=4)
        self.assertIn("not sorted", done.stderr)
        self.assertEqual(list(self.out.iterdir()), [])

    def test_it_takes_one_part(self):
        self.parts("salvage", self.events, "--output", self.out, exits=2)
