"""Exports of system.query_log: streams, formats, samples and the clock."""

import csv
import gzip
import io
import json

from harness import SERVER, PartsTest, table

BY_USER = "SELECT ms FROM visits WHERE user_id < {}"


def json_lines(rows):
    return "".join(json.dumps({"type": "QueryFinish", "current_database": "shop", **row}) + "\n" for row in rows)


class QueryLog(PartsTest):
    def shapes(self, name, content, *flags, path=table("visits")):
        (log := self.scratch / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.json("explain-projection", path, "--query-log", log, *flags)["queries"]

    def test_each_format_gives_the_same_from_a_file_a_gzip_and_a_pipe(self):
        query = "SELECT ms AS \"a,b\"\nFROM visits WHERE city = 'Oslo'"
        csv.writer(sheet := io.StringIO()).writerows([["type", "query"], *[["QueryFinish", query]] * 3])
        for ending, name, text in (
            ("jsonl", "JSONEachRow", json_lines([{"query": query}] * 3)),
            ("tsv", "TSVWithNames", "query\ttype\n" + (query.replace("\n", "\\n") + "\tQueryFinish\n") * 3),
            ("CSV", "CSVWithNames", "\ufeff" + sheet.getvalue()),
        ):
            piped = "explain-projection", SERVER, "--query-log", "-", "--query-log-format", name, "--format", "json"
            for shapes in (
                self.shapes(f"log.{ending}", text),
                self.shapes(f"log.{ending}.gz", gzip.compress(text.encode())),
                json.loads(self.parts(*piped, input=text).stdout)["queries"],
            ):
                with self.subTest(name):
                    self.assertEqual([(one["query"], one["count"], one["marks"]) for one in shapes], [(query, 3, 26)])

    def test_a_gzip_that_is_cut_short_is_an_error(self):
        whole = gzip.compress(json_lines({"query": BY_USER.format(n)} for n in range(20000)).encode())
        (log := self.scratch / "log.gz").write_bytes(whole[:-200])
        self.parts("advise", table("visits"), "--query-log", log, exits=3)

    def test_a_log_larger_than_the_memory_limit_is_streamed(self):
        row = json_lines([{"query": BY_USER.format(7), "ProfileEvents": "x" * 50000}])
        (shape,) = self.shapes("log.gz", gzip.compress(row.encode() * 2000, 1), "--memory-limit", "64MiB")
        self.assertEqual(shape["count"], 2000)

    def test_an_odd_first_query_does_not_decide_for_its_shape(self):
        (shape,) = self.shapes("log", json_lines({"query": BY_USER.format(n)} for n in [0, *range(3000, 3500)]))
        self.assertEqual((shape["count"], shape["marks"], shape["sampled_queries"]), (501, 39, 10))

    def test_now_is_the_time_of_the_event(self):
        recent = "SELECT url FROM events WHERE ts > now() - 3600"
        then = self.json("explain-projection", SERVER, "--query", recent, "--now", "2026-02-10 00:00:00")["marks"]
        self.assertGreater(then, 0)
        for time in ("2026-02-10 00:00:00", 1770681600, "2026-02-10T00:00:00Z"):
            with self.subTest(time):
                (shape,) = self.shapes("log", json_lines([{"query": recent, "event_time": time}]), path=SERVER)
                self.assertEqual(shape["marks"], then)

    def test_a_data_root_gets_advice_for_each_table_that_is_read(self):
        rows = [
            {"query": "SELECT city FROM visits WHERE ms < 20"},
            {"query": "SELECT ms FROM events WHERE url = '/item/7'"},
        ]
        (log := self.scratch / "log.jsonl").write_text(json_lines(rows))
        advice = self.json("advise", SERVER, "--query-log", log)
        self.assertEqual({statement.split()[2] for statement in advice["statements"]}, {"shop.visits", "shop.events"})
