import os
import re
import shutil

from harness import SERVER, PartsTest, table


class Inspect(PartsTest):
    def only_table(self, *args, exits=0):
        (found,) = self.json("inspect", *args, exits=exits)["tables"]
        return found

    def test_the_text_fits_80_columns_and_shows_what_is_missing(self):
        for flags in ((), ("--all",)):
            lines = self.parts("inspect", ".", *flags, cwd=SERVER).stdout.splitlines()
            self.assertLessEqual(max(map(len, lines)), 80)
            self.assertIn("is missing from 1 of 2 parts", "".join(lines))
        self.assertIn(["all_1_1_0", "missing"], [line.split() for line in lines])
        self.assertEqual(sum(line.startswith("materialized in") for line in lines), 1)

    def test_the_picture_has_a_row_for_each_partition_as_wide_as_its_bytes(self):
        rows = re.findall(r"(?m)^2026.* KiB  ([░ ]+)$", self.parts("inspect", table("events")).stdout)
        january, february = (partition["bytes_on_disk"] for partition in self.only_table(table("events"))["partitions"])
        self.assertEqual([len(row.split()) for row in rows], [3, 3])
        self.assertEqual(len(rows[1]), round(len(rows[0]) * february / january))

    def test_a_data_root_gives_every_table_by_name(self):
        names = [found["name"] for found in self.json("inspect", SERVER)["tables"]]
        self.assertEqual(names, sorted(f"shop.{path.name}" for path in (SERVER / "data/shop").iterdir()))

    def test_covered_parts_are_listed_but_not_active(self):
        parts = {part["name"]: part for part in self.only_table(table("orders"))["parts"]}
        self.assertEqual(parts["all_1_1_1"]["covered_by"], "all_1_1_1_2")
        self.assertEqual([name for name, part in parts.items() if part["active"]], ["all_1_1_1_2", "all_3_3_1"])

    def test_a_projection_can_be_required(self):
        self.parts("inspect", table("events"), "--require-projection", "by_city", "--require-projection", "daily")
        lacking = self.parts("inspect", table("visits"), "--require-projection", "by_city", exits=1)
        self.assertIn("all_1_1_0", lacking.stderr)
        self.parts("inspect", table("events"), "--require-projection", "unheard_of", exits=1)

    def test_a_broken_projection_leaves_its_parent_whole(self):
        events = self.copy_table("events")
        (events / "202601_2_2_0/daily.proj/data.bin").write_bytes(b"")
        found = self.only_table(events)
        self.assertFalse(any(part["is_broken"] for part in found["parts"]))
        self.assertEqual([p["broken_in"] for p in found["projections"]], [[], ["202601_2_2_0"]])
        self.parts("inspect", events, "--require-projection", "daily", exits=1)

    def test_details(self):
        (part,) = self.only_table(table("cities") / "all_1_1_0", "--columns", "--files", "--marks")["parts"]
        self.assertEqual([granule["key"] for granule in part["granules"]], [["10"], ["30"]])
        sizes = {file.name: file.stat().st_size for file in (table("cities") / "all_1_1_0").iterdir()}
        self.assertEqual({file["name"]: file["size"] for file in part["files"]}, sizes)
        self.assertEqual(sum(column["column_data_compressed_bytes"] for column in part["columns"]), sizes["data.bin"])

    def test_a_draft_finds_the_keys_and_passes_a_check(self):
        loose = shutil.copytree(table("events"), self.scratch / "events")
        draft = self.parts("inspect", loose, "--draft-schema").stdout
        for clause in ("BY toYYYYMM(ts) -- GUESSED", "ORDER BY (user_id, ts) -- GUESSED", "ORDER BY (city, ts)"):
            self.assertIn(clause, draft)
        (self.scratch / "draft.sql").write_text(draft)
        self.parts("check", loose, "--schema", self.scratch / "draft.sql")

    def test_paths_as_people_type_them(self):
        home = shutil.copytree(table("cities"), self.scratch / "két tábla")
        os.symlink(home, self.scratch / "link")
        for path, cwd in ((".", home), (f"{home}//", None), ("link/", self.scratch), ("..", home / "all_1_1_0")):
            self.assertIn("2 active parts, 4 rows", self.parts("inspect", path, cwd=cwd).stdout)
        self.assertEqual(self.only_table(table("events") / "202601_2_2_0/daily.proj")["projection"], "daily")

    def test_what_is_no_table_is_an_error(self):
        for path in (self.scratch, self.scratch / "absent", table("cities") / "format_version.txt"):
            self.assertIn(str(path), self.parts("inspect", path, exits=3).stderr)

    def test_a_large_table_is_shown_by_partition_unless_all_is_asked_for(self):
        cities = self.copy_table("cities")
        for block in range(3, 203):
            shutil.copytree(cities / "all_1_1_0", cities / f"all_{block}_{block}_0", copy_function=os.link)
        (cities / "all_9_9_0/count.txt").unlink()
        lines = self.parts("inspect", cities, exits=1).stdout.splitlines()
        self.assertLessEqual(len(lines), 24)
        self.assertRegex(lines[-1], "^1 table, 202 parts, .*: 1 broken part$")
        self.assertIn("all_202_202_0", self.parts("inspect", cities, "--all", exits=1).stdout)

    def test_the_largest_column_comes_first(self):
        sizes = {}
        for part in self.only_table(table("events"), "--columns")["parts"]:
            for column in part["columns"]:
                sizes[column["name"]] = sizes.get(column["name"], 0) + column["column_data_compressed_bytes"]
        lines = self.parts("inspect", table("events"), "--columns").stdout.split(" column\n")[1].splitlines()
        shown = [next(word for word in line.split() if word in sizes) for line in lines[:len(sizes)]]
        self.assertEqual(shown, sorted(sizes, key=sizes.get, reverse=True))

    def test_an_error_starts_with_the_name_of_its_table(self):
        cities = self.copy_table("cities")
        (cities / "all_1_1_0/data.bin").write_bytes(b"")
        self.assertTrue(self.parts("cat", cities, exits=3).stderr.startswith("parts: shop.cities: "))
