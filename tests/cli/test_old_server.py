"""Parts that ClickHouse 18.16 wrote, from testdata/old_server.sql."""

from harness import ROOT, PartsTest

SERVER = ROOT / "testdata/old_server"
VISITS = SERVER / "data/default/visits"


class OldServer(PartsTest):
    def test_parts_without_a_count_are_sound(self):
        self.parts("check", SERVER)
        self.assertEqual([part["rows"] for part in self.json("inspect", VISITS)["tables"][0]["parts"]], [20, 10])

    def test_their_merge_is_named_by_its_dates(self):
        (merged,) = self.json("merge", VISITS, "--output", self.scratch)["parts"]
        self.assertEqual(merged["name"], "20180101_20180130_1_2_1")
        ids = self.parts("cat", merged["path"], "--columns", "id", "--schema", ROOT / "testdata/old_server.sql").stdout
        self.assertEqual(list(map(int, ids.split())), sorted([*range(0, 40, 2), *range(1, 20, 2)]))
