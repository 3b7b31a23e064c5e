"""A snapshot gives the plans of its tables, and nothing that needs their rows."""

import shutil

from harness import ROOT, SERVER, PartsTest, table

SAMPLE = ROOT / "testdata/format_1.snapshot"
BY_CITY = "SELECT ms FROM visits WHERE city = 'Oslo'"
VISITS = "CREATE TABLE shop.visits (user_id UInt64, city LowCardinality(String), ms UInt32) ORDER BY user_id;"
QUERIES = f"""
{BY_CITY};
SELECT count() FROM events WHERE user_id BETWEEN 300 AND 1500;
SELECT city, sum(ms) FROM events WHERE toDate(ts) = '2026-02-03' GROUP BY city;
SELECT url FROM shop.events WHERE ts < '2026-01-09' AND user_id = 42;
SELECT status FROM orders FINAL WHERE id = 4;
SELECT v.ms FROM visits v JOIN cities c ON v.city = c.city WHERE c.id = 40;
"""


class Snapshot(PartsTest):
    def take(self, path=SERVER, *flags):
        self.parts("snapshot", path, "--output", file := self.scratch / "prod.snapshot", *flags)
        return file

    def with_migrations(self, text, query=BY_CITY, exits=0):
        (schema := self.scratch / "m.sql").write_text(text)
        return self.json("explain-projection", SAMPLE, "--schema", schema, "--strict", "--query", query, exits=exits)

    def test_a_new_snapshot_and_one_of_the_first_format_give_the_table_s_plans(self):
        def plans(path):
            queries = self.json("explain-projection", path, "--query", QUERIES, "--verbose")["queries"]
            return [
                [(scan["chosen"], scan["reads"], scan["steps"], scan["exact"]) for scan in one["scans"]]
                for one in queries
            ]

        expected = plans(SERVER)
        self.assertEqual(expected[0][0][0], "by_city")
        self.assertEqual(plans(self.take()), expected)
        self.assertEqual(plans(SAMPLE), expected)

    def test_what_needs_rows_is_refused_by_name(self):
        (queries := self.scratch / "q.sql").write_text(BY_CITY)
        for args, said in (
            (
                ["explain-projection", "--query", BY_CITY, "--what-if", "p (SELECT * ORDER BY ms)"],
                "what-if needs the rows",
            ),
            (["advise", "--query-file", queries], "advice needs the rows"),
            (["cat"], "snapshot holds indexes and no rows"),
            (["check"], "snapshot holds indexes and no rows"),
        ):
            with self.subTest(args[0]):
                self.assertIn(said, self.parts(args[0], SAMPLE, *args[1:], exits=4).stderr)
        plan = self.json("explain-projection", SAMPLE, "--query", f"{BY_CITY} AND user_id IN (SELECT id FROM cities)")
        self.assertIn("a subquery needs the rows of shop.cities", plan["inexact"][0])

    def test_what_the_migrations_add_is_judged_without_data(self):
        kept = f"{VISITS} ALTER TABLE visits ADD PROJECTION by_city (SELECT * ORDER BY city);"
        kept = kept.replace("user_id;", "user_id SETTINGS index_granularity = 128;")
        by_ms = "SELECT city FROM visits WHERE ms = 7"
        for migrations, query, expected in (
            (kept + "ALTER TABLE visits ADD COLUMN late UInt8", BY_CITY, ("by_city", 26)),
            (VISITS, BY_CITY, (None, 39)),
            (kept.replace("BY city", "BY city, ms"), BY_CITY, ("by_city", None)),
            ("ALTER TABLE visits ADD PROJECTION p (SELECT * ORDER BY ms)", by_ms, ("p", None)),
            ("ALTER TABLE visits ADD PROJECTION p (SELECT * ORDER BY ms)", BY_CITY, ("by_city", 26)),
            ("ALTER TABLE visits ADD INDEX i ms TYPE minmax", by_ms, (None, None)),
            (VISITS.replace("BY user_id", "BY ms"), by_ms, (None, None)),
        ):
            with self.subTest(migrations=migrations, query=query):
                plan = self.with_migrations(migrations, query)
                self.assertEqual((plan["chosen"], plan["marks"]), expected)
        self.assertIn("is known", self.with_migrations("DROP TABLE visits", exits=1)["rejected"][0]["cause"])

    def test_it_says_what_it_reveals(self):
        (visits,) = self.json("snapshot", table("visits"), "--output", self.scratch / "s")["tables"]
        self.assertEqual(visits["reveals"], [{"columns": ["user_id", "city"], "what": "one value for each granule"}])

    def test_the_rows_of_compact_parts_stay_out(self):
        self.assertLess(self.take().stat().st_size, 50_000)

    def test_it_replaces_only_a_snapshot_and_leaves_nothing_when_it_fails(self):
        self.take(), self.take(table("visits"))
        (other := self.scratch / "notes.txt").write_text("mine")
        self.parts("snapshot", SERVER, "--output", other, exits=3)
        self.assertEqual(other.read_text(), "mine")
        next((copy := self.copy_table("visits")).glob("*/checksums.txt")).unlink()
        self.parts("snapshot", copy, "--output", self.scratch / "new", exits=3)
        self.assertEqual(sorted(path.name for path in self.scratch.iterdir()), ["notes.txt", "prod.snapshot", "server"])

    def test_a_damaged_or_later_snapshot_is_named(self):
        whole, file = SAMPLE.read_bytes(), shutil.copy(SAMPLE, self.scratch)
        version = len("PARTS SNAPSHOT\n")
        for content, exits, said in (
            (whole[:-9], 3, "take a new snapshot"),
            (whole[:20], 3, "cut short"),
            (whole[:-99] + bytes([whole[-99] ^ 1]) + whole[-98:], 3, "checksum"),
            (whole[:version] + b"\x02" + whole[version + 1 :], 4, "version 2"),
        ):
            with self.subTest(said), open(file, "wb", buffering=0) as out:
                out.write(content)
                self.assertIn(said, self.parts("explain-projection", file, "--query", BY_CITY, exits=exits).stderr)
