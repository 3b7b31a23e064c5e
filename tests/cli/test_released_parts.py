"""Parts that release 160382c merged from the tables of testdata/shop.sql. Every later release reads them whole."""

from harness import ROOT, SERVER, PartsTest, table

WRITTEN = ROOT / "testdata/format_1"


class ReleasedParts(PartsTest):
    def run_on(self, command, name, *flags):
        return self.parts(command, WRITTEN / name, "--schema", SERVER / f"metadata/shop/{name}.sql", *flags).stdout

    def test_they_are_sound(self):
        for name in ("cities", "indexed", "orders", "totals", "visits"):
            self.run_on("check", name)

    def test_they_hold_the_rows_that_clickhouse_wrote(self):
        for name in ("cities", "indexed", "visits"):
            rows = self.parts("cat", table(name)).stdout
            self.assertEqual(sorted(self.run_on("cat", name).splitlines()), sorted(rows.splitlines()))
        self.assertEqual(self.run_on("cat", "orders", "--columns", "id,status"), "1\tpaid\n3\tnew\n4\tnew\n")

    def test_they_merge_again(self):
        self.run_on("merge", "visits", "--output", self.scratch)
        (part,) = self.json("inspect", self.scratch)["tables"][0]["parts"]
        self.assertEqual([part["rows"], *(projection["rows"] for projection in part["projections"])], [5000, 5000])
