"""Rows that SELECT would not show as they are stored, for a reason that is no mutation file or patch part."""

import shutil

from harness import SERVER, PartsTest, table


class UnseenChanges(PartsTest):
    def test_a_part_of_a_transaction_that_did_not_commit(self):
        record = next(self.copy_table("cities").glob("all_*")) / "txn_version.txt"
        tid = "version: 1\ncreation_tid: (5, 3, 00000000-0000-0000-0000-000000000001)"
        record.write_text(tid)
        self.assertIn("transaction", self.parts("cat", record.parents[1], exits=4).stderr)
        self.parts("cat", record.parents[1], "--allow-partial")
        record.write_text(tid + "\ncreation_csn: 6")
        self.assertEqual(self.parts("cat", record.parents[1]).stdout, self.parts("cat", table("cities")).stdout)

    def test_parts_that_intersect(self):
        copy = self.copy_table("cities")
        (copy / "all_1_1_0").rename(copy / "all_1_2_1")
        (copy / "all_2_2_0").rename(copy / "all_2_3_1")
        self.assertIn("intersect", self.parts("cat", copy, exits=4).stderr)

    def test_a_delete_bitmap(self):
        part = shutil.copytree(table("cities") / "all_1_1_0", self.scratch / "all_1_1_0")
        (part / "delete_bitmap_1.rbm").write_text("")
        self.assertIn("UNIQUE KEY", self.parts("cat", part, exits=4).stderr)

    def test_a_rename_that_waits_in_keeper(self):
        copy = self.copy_table("cities")
        text = (SERVER / "metadata/shop/cities.sql").read_text()
        replicated = text.replace("MergeTree", "ReplicatedMergeTree('/t', 'r')")
        (definition := copy.parents[2] / "metadata/shop/cities.sql").write_text(replicated)
        self.assertEqual(self.parts("cat", copy).stdout, self.parts("cat", table("cities")).stdout)
        definition.write_text(replicated.replace("`city`", "`town`"))
        self.assertIn("RENAME COLUMN", self.parts("cat", copy, exits=4).stderr)
