"""The limits that the manual states: input below one works and input past it is refused, both under a memory cap."""

import os
import resource
import unittest

from harness import PartsTest, table

MEMORY_CAP = 512 << 20


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


@unittest.skipIf("PARTS_SANITIZED" in os.environ, "a sanitizer needs more address space than the cap")
class Limits(PartsTest):
    def capped(self, *args, exits=0):
        return self.parts(*args, "--threads", 2, exits=exits, preexec_fn=cap_memory)

    def explain(self, condition, exits=0):
        (self.scratch / "q.sql").write_text(f"SELECT * FROM cities WHERE {condition}")
        return self.capped("explain-projection", table("cities"), "--query-file", self.scratch / "q.sql", exits=exits)

    def cat(self, more_columns, shown, exits=0):
        (self.scratch / "t.sql").write_text(f"CREATE TABLE t (id UInt32, {more_columns}) ORDER BY id")
        return self.capped("cat", table("cities"), "--schema", self.scratch / "t.sql", "--columns", shown, exits=exits)

    def test_expression_depth(self):
        self.explain("abs(" * 900 + "id" + ")" * 900 + " = 1")
        for deep in ("(" * 200_000, "NOT " * 200_000 + "id", "id + " * 200_000 + "1", "[" * 200_000):
            self.assertIn("1000", self.explain(deep, exits=(2, 4)).stderr.replace(",", ""))

    def test_a_list_of_100000_values(self):
        self.explain(f"id IN ({', '.join(map(str, range(100_000)))})")

    def test_type_depth(self):
        self.assertEqual(self.cat("a " + "Array(" * 90 + "UInt8" + ")" * 90, "a").stdout, "[]\n" * 4)
        self.assertIn("100", self.cat("a " + "Array(" * 200_000 + "UInt8" + ")" * 200_000, "a", exits=(2, 4)).stderr)

    def test_columns_whose_expressions_multiply(self):
        for kind in ("ALIAS", "DEFAULT"):
            chain = ", ".join(f"c{i} UInt8 {kind} c{i - 1} + c{i - 2}" for i in range(2, 90))
            columns = f"c0 UInt8 {kind} id, c1 UInt8 {kind} 1, {chain}"
            self.assertEqual(self.cat(columns, "c3").stdout.split(), ["12", "32", "22", "42"])
            self.cat(columns, "c89", exits=4)

    def test_a_definition_of_10000_columns(self):
        columns = ", ".join(f"c{i} UInt32 DEFAULT id + {i}" for i in range(10_000))
        self.assertEqual(self.cat(columns, "c9999").stdout.split(), ["10009", "10029", "10019", "10039"])

    def test_files_that_are_read_whole(self):
        self.assertIn("/dev/zero", self.capped("cat", table("cities"), "--schema", "/dev/zero", exits=(3, 4)).stderr)
        part = self.copy_table("cities") / "all_1_1_0"
        os.truncate(part / "checksums.txt", 2 << 30)
        self.assertIn("checksums.txt", self.capped("cat", part, exits=(3, 4)).stderr)
