"""explain-projection as a gate: migrations as tools leave them, plans without data, baselines and reports."""

import json
import os
import re
import shutil
import subprocess
import textwrap
from xml.etree import ElementTree

from harness import PARTS, ROOT, SERVER, PartsTest, table

EVENTS = (
    "CREATE TABLE ev (team UInt64, ts DateTime, u UInt64, url String, INDEX by_url url TYPE bloom_filter) "
    "ENGINE = MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (team, ts)"
)
ADD = "ALTER TABLE ev ADD PROJECTION by_u (SELECT * ORDER BY u)"
DROP = "ALTER TABLE ev DROP PROJECTION by_u"
BY_U = "SELECT url FROM ev WHERE u = 7"


class GateTest(PartsTest):
    def write(self, folder, files):
        for name, text in files.items():
            (path := self.scratch / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        return self.scratch / folder

    def plan(self, schema, query, *flags, exits=0):
        return self.json("explain-projection", "--schema", schema, "--query", query, *flags, exits=exits)

    def schema(self, *statements):
        return self.write("schema", {"s.sql": ";\n".join(statements)}) / "s.sql"


class Migrations(GateTest):
    def test_only_the_up_halves_run_and_in_the_tool_s_order(self):
        layouts = {
            "golang-migrate": {"1_a.up.sql": EVENTS, "1_a.down.sql": "DROP TABLE ev", "2_b.up.sql": ADD,
                               "10_c.up.sql": DROP, "10_c.down.sql": ADD, "README.md": "no SQL"},
            "goose": {"1.sql": f"-- +goose Up\n-- +goose StatementBegin\n{EVENTS}\n-- +goose StatementEnd\n{ADD};\n"
                               "-- +goose Down\nDROP TABLE ev;",
                      "2.sql": f"-- +goose Up\n{DROP}\n-- +goose Down\n{ADD}"},
            "dbmate": {"1.sql": f"\ufeff-- migrate:up transaction:false\r\n{EVENTS};\r\n{ADD}\r\n-- migrate:down\r\n",
                       "2.sql": f"-- migrate:up\n{DROP};\n-- migrate:down\n{ADD};"},
            "flyway": {"z/V1__a.sql": EVENTS, "V1.2__b.sql": ADD, "V1_10__c.sql": DROP, "U1_10__c.sql": ADD,
                       "R__view.sql": "CREATE OR REPLACE VIEW v AS SELECT * FROM ev"},
        }  # fmt: skip
        for tool, files in layouts.items():
            with self.subTest(tool):
                plan = self.plan(self.write(tool, files), BY_U, "--strict")
                self.assertEqual((plan["chosen"], plan["candidates"], plan["scans_table"]), (None, [], True))

    def test_the_files_of_a_shell_s_pattern_run_in_the_order_of_their_numbers(self):
        folder = self.write("m", {"1_a.sql": EVENTS, "2_b.sql": ADD, "10_c.sql": DROP})
        plan = self.json("explain-projection", "--schema", *sorted(folder.iterdir()), "--strict", "--query", BY_U)
        self.assertIsNone(plan["chosen"])

    def test_dbt_s_models_take_their_columns_from_queries_in_any_order(self):
        model = "create table {} engine = MergeTree() order by (team) empty as (select {})"
        folder = self.write("run", {
            "marts/a.sql": model.format("totals", "team, sum(c) as c from daily group by team"),
            "staging/b.sql": model.format("daily", "team, toDate(ts) as day, count() as c from ev group by team, day"),
            "z.sql": EVENTS,
        })  # fmt: skip
        plan = self.plan(folder, "SELECT c FROM totals WHERE team = 1", "--strict")
        self.assertEqual(plan["uses"]["key_columns"], ["team"])
        self.parts("explain-projection", "--schema", folder, "--query", "SELECT day FROM totals", exits=2)

    def test_placeholders_are_filled_or_named(self):
        schema = self.schema(EVENTS.replace("TABLE ev", "TABLE {db:Identifier}.ev ON CLUSTER ${cluster}"), ADD)
        self.assertEqual(self.plan(schema, BY_U, "--var", "cluster=c", "--param", "db=d", "--strict")["table"], "d.ev")
        said = self.parts("explain-projection", "--schema", schema, "--query", BY_U, exits=2).stderr
        self.assertIn("--var cluster=VALUE", said)

    def test_a_statement_that_cannot_be_read_is_named_and_meets_no_expectation(self):
        gate = (
            "explain-projection",
            "--schema",
            self.schema(EVENTS, ADD, DROP.replace("ALTER", "ALTR")),
            "--query",
            BY_U,
        )
        self.assertRegex(self.parts(*gate).stderr, r"warning: .*s\.sql: line 3")
        for flags in (["--strict"], ["--expect", "by_u"]):
            self.assertRegex(self.parts(*gate, *flags, exits=1).stderr, r"s\.sql: line 3")

    def test_a_dropped_table_is_unknown_and_fails_strict(self):
        other = "CREATE TABLE d.other (id UInt8) ENGINE = MergeTree ORDER BY id"
        for removal in ("DROP DATABASE e", "DETACH TABLE e.ev", "RENAME TABLE e.ev TO e.old"):
            with self.subTest(removal):
                schema = self.schema(EVENTS.replace("TABLE ev", "TABLE e.ev"), other, removal)
                gate = "explain-projection", "--schema", schema, "--strict", "--query", "SELECT count() FROM e.ev"
                self.assertIn("e.ev is known", self.parts(*gate, exits=1).stderr)

    def test_the_other_commands_take_a_folder_too(self):
        create = "CREATE TABLE cities (id UInt32, city String, sales UInt32) ENGINE = MergeTree ORDER BY id"
        add = "-- migrate:up\nALTER TABLE cities ADD COLUMN n UInt32 DEFAULT id + 1\n-- migrate:down\nDROP TABLE cities"
        folder = self.write("m", {"2.sql": create, "10.sql": add})
        copy = shutil.copytree(table("cities"), self.scratch / "cities")
        self.assertEqual(self.parts("cat", copy, "--schema", folder, "--columns", "n").stdout, "11\n31\n21\n41\n")

    def test_nested_between_is_refused_at_once(self):
        query = "SELECT 1 FROM ev WHERE " + "(" * 40 + "u" + " BETWEEN 0 AND 1)" * 40
        said = self.parts("explain-projection", "--schema", self.schema(EVENTS), "--query", query, exits=2).stderr
        self.assertIn("500,000 elements", said)


class WithoutData(GateTest):
    def test_a_plan_names_what_it_uses(self):
        schema = self.schema(EVENTS, "ALTER TABLE ev ADD INDEX of_u u TYPE minmax")
        for condition, used in (
            ("team = 1 AND ts > '2026-01-01'", {"partition_key": ["toYYYYMM(ts)"], "key_columns": ["team", "ts"]}),
            ("ts > '2026-01-01'", {"partition_key": ["toYYYYMM(ts)"]}),
            ("url = 'x' OR u = 1", {"skip_indexes": ["of_u", "by_url"]}),
            ("url != 'x'", {}),
            ("url = 'x' OR team = 1", {}),
        ):
            with self.subTest(condition):
                plan = self.plan(schema, f"SELECT * FROM ev WHERE {condition}")
                self.assertEqual({kind: names for kind, names in plan["uses"].items() if names}, used)
                self.assertEqual(plan["scans_table"], not used)

    def test_a_set_index_makes_the_first_rows_inexact(self):
        schema = self.schema(EVENTS, "ALTER TABLE ev ADD INDEX of_u u TYPE set(0)")
        self.assertIn(
            "of_u rules out for a LIMIT", self.plan(schema, "SELECT * FROM ev ORDER BY u LIMIT 3")["inexact"][0]
        )

    def test_a_key_helps_only_by_its_leading_columns(self):
        for key, condition, chosen, exact in (
            ("url, u", "u = 7", None, True),
            ("u, url", "u = 7", "by_u", True),
            ("team, u", "team = 1 AND u = 7", "by_u", True),
            ("team, u", "team = 1 AND ts > 0", None, True),
            ("u", "team = 1 AND u = 7", "by_u", False),
        ):
            with self.subTest(key=key, condition=condition):
                plan = self.plan(
                    self.schema(EVENTS, ADD.replace("BY u", f"BY {key}")), f"SELECT * FROM ev WHERE {condition}"
                )
                self.assertEqual((plan["chosen"], plan["exact"]), (chosen, exact))

    def test_an_expectation_is_checked_wherever_it_stands(self):
        scan = "SELECT * FROM ev WHERE url = 'x'"
        gate = "explain-projection", "--schema", self.schema(EVENTS, ADD), "--query"
        for script, exits in (
            (f"/* expect: by_u */ {scan}", 1),
            (f"/*\n * The page of a user.\n * expect: by_u\n */\n{scan}", 1),
            (f"{scan}; -- expect: by_u\n{BY_U}", 1),
            (f"{BY_U}; -- expect: by_u\n{scan}", 0),
            (f"{scan}; /* expect: by_u */ {BY_U}", 0),
            (scan.replace("FROM", "-- expect: by_u\nFROM"), 1),
            (f"{scan};\n-- expect: by_u", 1),
            (f" -- expect: by_u\nSET max_threads = 1;\n{scan}", 1),
            (f" -- expect: by_u\nINSERT INTO other (a, b) {scan}", 1),
            (f" -- expect: by_u\nOPTIMIZE TABLE ev;\n{BY_U}", 2),
            (f"{BY_U};\n{BY_U};\n-- expect: by_u", 2),
            (f" -- expect: none\n{BY_U} -- expect: by_u", 2),
        ):
            with self.subTest(script):
                self.parts(*gate, script, exits=exits)


class Baselines(GateTest):
    def gate(self, *flags, exits=0):
        folders = "--schema", self.scratch / "m", "--query-file", self.scratch / "q"
        return self.parts("explain-projection", *folders, *flags, exits=exits)

    def save_main(self):
        self.write("m", {"1_ev.sql": EVENTS, "2_add.sql": ADD})
        queries = {"team.sql": "SELECT u FROM ev WHERE team = 1", "url.sql": "SELECT u FROM ev WHERE url = 'x'"}
        self.write("q", {"user.sql": BY_U, **queries})
        (main := self.scratch / "main.json").write_text(self.gate("--format", "json").stdout)
        return "--baseline", main

    def test_what_a_query_no_longer_uses_fails_it_and_names_the_migration(self):
        baseline = self.save_main()
        self.assertEqual(self.gate(*baseline).stdout.splitlines()[-1], "3 queries: 3 passed, 0 failed.")
        rekeyed = EVENTS.replace("CREATE", "CREATE OR REPLACE").replace("(team, ts)", "(ts, team)")
        for migration, said in (
            (DROP, r"user.sql, line 1: it no longer uses the projection by_u; .*3_pr.sql, line 2 drops by_u"),
            ("DROP INDEX by_url ON ev", r"url.sql, line 1: it no longer uses the index by_url; .*3_pr.sql, line 2"),
            (
                f"{rekeyed}; {ADD}",
                r"team.sql, line 1: it no longer uses the key column team; .*3_pr.sql, line 2 changes",
            ),
        ):
            with self.subTest(migration):
                self.write("m", {"3_pr.sql": f"-- A pull request.\n{migration}"})
                done = self.gate(*baseline, exits=1)
                self.assertRegex(done.stderr, said)
                self.assertEqual(len(done.stderr.splitlines()), 1)

    def test_an_edited_query_is_compared_and_a_new_one_is_not(self):
        baseline = self.save_main()
        self.write(
            "q", {"new.sql": "SELECT * FROM ev", "team.sql": "-- Reformatted.\nSELECT u\nFROM ev WHERE team = 2;"}
        )
        self.assertIn("4 passed, 0 failed, 1 new", self.gate(*baseline).stdout)
        self.write("q", {"user.sql": "SELECT url FROM ev WHERE u % 8 = 7"})
        self.assertIn("no longer uses the projection by_u", self.gate(*baseline, exits=1).stderr)

    def test_with_data_the_marks_decide(self):
        query = "explain-projection", table("visits"), "--query", "SELECT ms FROM visits WHERE city = 'Oslo'"
        (main := self.scratch / "main.json").write_text(json.dumps(self.json(*query)))
        worse = *query, "--baseline", main, "--setting", "optimize_use_projections=0"
        self.assertIn("39 marks, against 26", self.parts(*worse, exits=1).stderr)
        self.parts(*worse, "--tolerance", "49.9", exits=1)
        self.parts(*worse, "--tolerance", "50")

    def test_a_file_that_is_no_baseline_does_not_pass(self):
        self.save_main()
        for text in ("", "{}", '{"queries": [{}]}', "Reads by_u"):
            (self.scratch / "main.json").write_text(text)
            self.assertIn("earlier run", self.gate("--baseline", self.scratch / "main.json", exits=2).stderr)

    def test_a_user_s_text_stays_text_in_the_reports(self):
        self.save_main()
        nasty = "SELECT '</failure>]]> & \x01 \" | `a` <img src=x> [l](http://x) @team' FROM ev WHERE url = '\n'"
        self.write("q", {"<b>|&.sql": f"-- expect: by_u\n{nasty}", "wrong.sql": "SELECT nothing FROM ev"})
        report = ElementTree.fromstring(self.gate("--format", "junit", exits=2).stdout)
        self.assertEqual([len(report.findall(f".//{tag}")) for tag in ("testcase", "failure")], [5, 2])
        self.assertIn(nasty.replace("\x01", r"\x01"), report.findtext(".//system-out"))
        comment = self.gate("--format", "markdown", exits=2).stdout
        self.assertEqual({row.count("|") for row in comment.splitlines() if "<code>" in row}, {4})
        for markup in ("<img", "<b>", "`", "[l]", "@team", "http://"):
            self.assertNotIn(markup, comment)


class Workflow(PartsTest):
    def test_the_manual_s_workflow_passes_main_and_fails_a_pull_request(self):
        page = (ROOT / "man/parts-gate.7.md").read_text()
        steps = re.findall(r"(?m)^ +run: \|\n((?: {10}.*\n)+)", page)
        script = "".join(textwrap.dedent(step) for step in steps if "apt-get" not in step)
        root = shutil.copytree(SERVER, self.scratch / "repository")
        env = {**os.environ, "PATH": f"{PARTS.parent}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary.md"}

        def run(source):
            return subprocess.run(["bash", "-e", "-c", source], cwd=root, env=env, capture_output=True, text=True)

        setup = re.findall(r"(?s)```sh\n(.*?)```", page)[0]
        self.assertEqual(run(f"{setup}\nrm -r data; mkdir base; cp -r migrations queries base").returncode, 0)
        self.assertEqual((done := run(script)).returncode, 0, done.stderr)
        (root / "migrations/2_tidy.sql").write_text("ALTER TABLE shop.visits DROP PROJECTION by_city")
        self.assertEqual(run(script).returncode, 1)
        self.assertIn("drops by_city", (root / "summary.md").read_text())
        self.assertEqual(len(ElementTree.parse(root / "plans.xml").findall(".//failure")), 1)
