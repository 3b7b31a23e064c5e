"""parts cat. The expected rows follow from the statements in testdata/shop.sql."""

import json
import shutil

from harness import PartsTest, table


class CatTest(PartsTest):
    def test_each_text_format(self):
        first_rows = {"tsv": "10\tOslo\t5", "csv": '10,"Oslo",5', "jsonl": '{"id":10,"city":"Oslo","sales":5}'}
        for name, first in first_rows.items():
            lines = self.parts("cat", table("cities"), "--format", name).stdout.splitlines()
            self.assertEqual((lines[0], len(lines)), (first, 4))

    def test_columns_and_a_limit_that_spans_parts(self):
        printed = self.parts("cat", table("cities"), "--columns", "city,id", "--limit", 3).stdout
        self.assertEqual(printed, "Oslo\t10\nLima\t30\nAccra\t20\n")

    def test_deleted_rows_are_left_out_and_added_columns_have_defaults(self):
        printed = self.parts("cat", table("orders"), "--columns", "id,label,items.count").stdout
        self.assertEqual(printed, "1\tnew10\t[0,0]\n3\tnew30\t[0]\n1\tx\t[4]\n4\ty\t[]\n")

    def test_threads_do_not_change_the_output(self):
        one, four = (self.parts("cat", table("events"), "--threads", n).stdout for n in (1, 4))
        self.assertEqual(one, four)
        self.assertEqual(one.count("\n"), 8000)

    def test_a_part_without_a_definition(self):
        shutil.copytree(table("cities") / "all_2_2_0", self.scratch / "all_2_2_0")
        self.assertEqual(self.parts("cat", self.scratch / "all_2_2_0").stdout, "20\tAccra\t6\n40\tHanoi\t9\n")

    def test_a_projection_by_name_and_by_path(self):
        part = table("visits") / "all_2_2_0"
        by_name = self.parts("cat", part, "--projection", "by_city", "--format", "jsonl").stdout
        cities = [json.loads(line)["city"] for line in by_name.splitlines()]
        self.assertEqual((len(cities), cities), (2000, sorted(cities)))
        self.assertEqual(self.parts("cat", part / "by_city.proj", "--format", "jsonl").stdout, by_name)

    def test_a_part_that_lacks_the_projection_is_named(self):
        self.assertIn("all_1_1_0", self.parts("cat", table("visits"), "--projection", "by_city", exits=3).stderr)

    def test_an_unknown_column_is_wrong_usage(self):
        self.assertIn("town", self.parts("cat", table("cities"), "--columns", "town", exits=2).stderr)

    def test_a_condition_with_and_without_a_definition(self):
        flags = "--where", "sales > 5 AND _part = 'all_2_2_0' AND city LIKE 'H%'", "--columns", "id,_part_offset"
        shutil.copytree(table("cities") / "all_2_2_0", self.scratch / "all_2_2_0")
        for path in (table("cities"), self.scratch / "all_2_2_0"):
            self.assertEqual(self.parts("cat", path, *flags).stdout, "40\t1\n")

    def test_a_wrong_condition_or_partition_is_wrong_usage(self):
        for *flags, named in ("--where", "town = 1", "town"), ("--where", "city", "String"), ("--partition", 7, "7"):
            self.assertIn(named, self.parts("cat", table("cities"), *flags, exits=2).stderr)

    def test_settings_that_choose_rows_draw_no_warning(self):
        flags = "--setting", "apply_deleted_mask=0", "--setting", "use_primary_key=0"
        done = self.parts("cat", table("orders"), "--where", "id = 2", "--columns", "id,_row_exists", *flags)
        self.assertEqual((done.stdout, done.stderr), ("2\t0\n", ""))

    def test_damage_names_the_file(self):
        data = self.copy_table("cities") / "all_1_1_0/data.bin"
        data.write_bytes(data.read_bytes()[:-1] + b"?")
        self.assertIn("data.bin", self.parts("cat", data.parent, exits=3).stderr)
