"""explain-projection and advise. The mark counts are those that ClickHouse 26.7 gives for the same table."""

import os

from harness import PartsTest, digest, table

VISITS = table("visits")
BY_CITY = "SELECT ms FROM visits WHERE city = 'Oslo'"
BY_MS = "SELECT city FROM visits WHERE ms < 20"


class ExplainTest(PartsTest):
    def queries(self, text):
        file = self.scratch / "queries.sql"
        file.write_bytes(text.encode())
        return file

    def test_an_uncovered_part_counts_against_a_projection(self):
        plan = self.json("explain-projection", VISITS, "--query", BY_CITY)
        self.assertEqual((plan["chosen"], plan["marks"], plan["base_marks"], plan["exact"]), ("by_city", 26, 39, True))
        self.assertEqual(plan["candidates"][0]["uncovered_parts"], ["all_1_1_0"])

    def test_a_broken_projection_covers_nothing(self):
        copy = self.copy_table("visits")
        next(copy.glob("*/by_city.proj/count.txt")).unlink()
        plan = self.json("explain-projection", copy, "--query", BY_CITY)
        self.assertEqual((plan["chosen"], plan["marks"]), (None, 39))
        self.assertEqual([part["is_broken"] for part in plan["candidates"][0]["uncovered"]], [False, True])

    def test_the_winner_has_the_solid_bar_and_the_key_that_cuts_is_named(self):
        by_key = "SELECT ms FROM visits WHERE user_id = 7 AND city = 'Oslo'"
        for query, winner in ((by_key, "(table)"), (BY_CITY, "by_city")):
            text = self.parts("explain-projection", VISITS, "--query", query).stdout
            self.assertEqual([line.split()[0] for line in text.splitlines() if "█" in line], [winner])
            self.assertEqual("marks are cut to 2 by primary key." in text, winner == "(table)")

    def test_the_text_view_fits_a_terminal(self):
        text = self.parts("explain-projection", VISITS, "--query", BY_CITY, "--verbose").stdout
        for fact in ("by_city: 26 marks", "█", "all_1_1_0 (23 marks)", "[0,23)"):
            self.assertIn(fact, text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_what_if_leaves_nothing_behind(self):
        before = digest(VISITS)
        what_if = ["--what-if", "PROJECTION by_ms (SELECT city ORDER BY ms)", "--expect", "by_ms"]
        env = {**os.environ, "TMPDIR": str(self.scratch)}
        done = self.parts("explain-projection", VISITS, "--query", BY_MS, *what_if, env=env)
        self.assertIn("by_ms: 2 marks", done.stdout)
        self.assertEqual((digest(VISITS), list(self.scratch.iterdir())), (before, []))
        self.parts("explain-projection", VISITS, "--query", BY_MS, *what_if, "--memory-limit", "1MiB", exits=4)

    def test_each_statement_of_a_file_has_its_own_expectation(self):
        file = self.queries(f"\ufeff-- expect: by_city\r\n{BY_CITY};\r\n\r\n-- EXPECT: by_city \r\n{BY_MS};\r\n{BY_MS}")
        answer = self.json("explain-projection", VISITS, "--query-file", file, "--expect", "none", exits=1)
        verdicts = [(query["line"], query["ok"]) for query in answer["queries"]]
        self.assertEqual(verdicts, [(2, True), (5, False), (6, True)])

    def test_a_file_may_be_a_session_with_SET_and_EXPLAIN(self):
        session = f"USE shop; EXPLAIN indexes = 1 {BY_CITY}; SET optimize_use_projections = 0; {BY_CITY}; "
        file = self.queries(f"{session} {BY_CITY} SETTINGS optimize_use_projections = 1")
        answer = self.json("explain-projection", VISITS, "--query-file", file)
        self.assertEqual([query["chosen"] for query in answer["queries"]], ["by_city", None, "by_city"])

    def test_a_projection_that_loses_to_a_subcolumn_says_so(self):
        what_if = ["--what-if", "PROJECTION p (SELECT length(city), count() GROUP BY length(city))"]
        schema = self.scratch / "t.sql"
        schema.write_text("CREATE TABLE t (user_id UInt64, city String) ORDER BY tuple()")
        query = "SELECT length(city), count() FROM t GROUP BY 1"
        plan = self.json("explain-projection", VISITS, "--schema", schema, "--trust-schema", *what_if, "--query", query)
        self.assertIn("optimize_functions_to_subcolumns = 0", plan["candidates"][0]["remedy"])

    def test_the_remedy_for_a_rewrite_names_only_the_setting_that_is_needed(self):
        levels = "quantile(0.5)(ms), quantile(0.9)(ms)"
        what_if = ["--what-if", f"PROJECTION p (SELECT city, {levels} GROUP BY city)"]
        query = f"SELECT city, {levels} FROM visits WHERE city LIKE 'O%' GROUP BY city"
        plan = self.json("explain-projection", VISITS, *what_if, "--query", query)
        remedy = plan["candidates"][-1]["remedy"]
        self.assertEqual(remedy, "add SETTINGS optimize_syntax_fuse_functions = 0 to the query")

    def test_a_condition_that_no_query_matches_is_named(self):
        for condition, piece in (("ms IN (1, 2)", "IN"), ("ms > 1 + 1", "the computed constant 1 + 1")):
            what_if = ["--what-if", f"PROJECTION p (SELECT ms WHERE {condition} ORDER BY ms)"]
            query = f"SELECT ms FROM visits WHERE {condition}"
            plan = self.json("explain-projection", VISITS, *what_if, "--query", query)
            self.assertIn(f"which holds {piece}", plan["candidates"][-1]["reason"])

    def test_a_function_that_refuses_a_key_s_value_makes_the_plan_inexact(self):
        old = "toDate32('1950-01-01') + ms"
        what_if = ["--what-if", f"PROJECTION p (SELECT ms ORDER BY {old})"]
        query = f"SELECT ms FROM visits WHERE toStartOfMonth({old}) = '1985-03-01'"
        plan = self.json("explain-projection", VISITS, *what_if, "--query", query)
        self.assertIn("rounding a Date32 before 1970", plan["inexact"][0])

    def test_a_read_past_a_limit_is_inexact(self):
        for limit, exact in ((1, False), (10**9, True)):
            query = f"SELECT ms FROM visits SETTINGS max_rows_to_read = {limit}, enable_analyzer = 1"
            self.assertEqual(self.json("explain-projection", VISITS, "--query", query)["exact"], exact)

    def test_an_unknown_name_stands_for_the_table_with_a_warning(self):
        plan = self.json("explain-projection", VISITS, "--query", BY_CITY.replace("visits", "visits_all"))
        self.assertEqual(plan["chosen"], "by_city")
        self.assertIn("visits_all", plan["warnings"][0])

    def test_each_read_of_a_join_has_a_scan(self):
        query = "SELECT v.ms FROM visits v JOIN events e ON v.user_id = e.user_id WHERE v.city = 'Oslo'"
        plan = self.json("explain-projection", VISITS, "--query", query)
        self.assertEqual([scan["table"] for scan in plan["scans"]], ["shop.visits", "shop.events"])
        self.assertEqual(plan["marks"], plan["scans"][0]["marks"])

    def test_a_gate_needs_only_migrations(self):
        schema = self.scratch / "migrations.sql"
        schema.write_text(
            "CREATE TABLE t (id UInt32, ticket UInt64, note String) ENGINE = MergeTree ORDER BY id;"
            "CREATE TABLE other (id UInt32) ENGINE = MergeTree ORDER BY id;"
            "CREATE TABLE t_all AS t ENGINE = Distributed(main, currentDatabase(), t);"
            "ALTER TABLE t ADD PROJECTION p (SELECT id, ticket ORDER BY ticket)"
        )
        gate = "explain-projection", "--schema", schema, "--expect", "p", "--strict", "--query"
        self.assertIsNone(self.json(*gate, "SELECT id FROM t_all WHERE ticket = 7")["marks"])
        for query, said in (
            ("SELECT note FROM t WHERE ticket = 7", "choice is none"),
            ("SELECT ticket FROM t WHERE id = 7", "choice is none"),
            ("SELECT id FROM t WHERE ticket = 7 AND id = 7", "the data decides"),
            ("SELECT id FROM t WHERE ticket = 7 AND mystery(ticket)", "not exact"),
        ):
            with self.subTest(query):
                self.assertIn(said, self.parts(*gate, query, exits=1).stderr)

    def test_advice_skips_what_it_cannot_plan_and_gives_the_line(self):
        file = self.queries(f"SELECT url FROM events;\nSELECT nothing FROM visits;\nOPTIMIZE TABLE visits;\n{BY_MS}")
        advice = self.json("advise", VISITS, "--query-file", file)
        self.assertEqual([skipped["line"] for skipped in advice["skipped"]], [1, 2, 3])
        self.assertEqual([query["line"] for query in advice["queries"]], [4])

    def test_exit_codes(self):
        for sql, exits, said in (
            ("SELECT ms\nFROM visits WHERE", 2, "line 2, column 18"),
            ("SELECT nothing FROM visits", 2, "nothing"),
            ("SELECT ms FROM visits WHERE ms = {ms:UInt8}", 2, "parameter ms has no value"),
            ("SELECT ms FROM visits SETTINGS force_primary_key = 1", 1, "INDEX_NOT_USED"),
        ):
            with self.subTest(sql):
                self.assertIn(said, self.parts("explain-projection", VISITS, "--query", sql, exits=exits).stderr)

    def test_advice_is_a_statement_with_its_saving(self):
        (advised,) = self.json("advise", VISITS, "--query-file", self.queries(BY_MS), "--max-indexes", 0)["projections"]
        self.assertEqual(
            advised["statement"], "ALTER TABLE shop.visits ADD PROJECTION by_ms (SELECT city, ms ORDER BY ms)"
        )
        self.assertEqual(advised["marks_saved"], 39 - 2)
        self.assertGreater(advised["bytes_added"], 0)

    def test_no_advice_where_nothing_helps(self):
        advice = self.json("advise", VISITS, "--query-file", self.queries("SELECT * FROM visits"))
        self.assertEqual(advice["projections"], [])
