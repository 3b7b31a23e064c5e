"""Each sample table through each command, on several threads: the short form that the sanitizers run."""

from harness import SERVER, PartsTest, digest, table

KEEP_EVERY_ROW = ("cities", "events", "indexed", "kinds", "visits")


class EveryTable(PartsTest):
    def test_the_whole_server_is_sound(self):
        self.parts("check", SERVER, "--threads", 4)
        self.assertEqual(len(self.json("inspect", SERVER, "--columns", "--files", "--marks")["tables"]), 7)

    def test_both_merges_keep_the_rows_and_pass_check(self):
        for name in (*KEEP_EVERY_ROW, "orders", "totals"):
            schema = ["--schema", SERVER / f"metadata/shop/{name}.sql"]
            for algorithm in ("horizontal",) if name == "totals" else ("horizontal", "vertical"):
                with self.subTest(table=name, algorithm=algorithm):
                    merge = ["merge", table(name), "--algorithm", algorithm, "--no-fsync"]
                    merge += ["--setting", "materialize_projections_on_merge=1"]
                    many, one = self.scratch / name / algorithm / "many", self.scratch / name / algorithm / "one"
                    self.parts(*merge, "--output", many, "--threads", 4)
                    self.parts(*merge, "--output", one, "--threads", 1)
                    self.assertEqual(digest(many), digest(one))
                    self.parts("check", many, *schema)
                    if name in KEEP_EVERY_ROW:
                        before, after = (self.parts("cat", path, *schema).stdout for path in (table(name), many))
                        self.assertEqual(sorted(before.splitlines()), sorted(after.splitlines()))

    def test_planning_reads_every_kind_of_index(self):
        where = "ms > 5 AND city = 'Oslo' AND has(tags, 't1') AND hasToken(url, 'absent') AND lower(city) LIKE '%slo%'"
        plan = self.json("explain-projection", table("indexed"), "--query", f"SELECT * FROM indexed WHERE {where}")
        self.assertEqual(plan["marks"], 0)
