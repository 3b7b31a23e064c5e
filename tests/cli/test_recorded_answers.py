"""We give the answers that ClickHouse gave to the cases of testdata/recorded."""

import json
import shutil
import subprocess
import tomllib

from harness import ROOT, PartsTest, table

RECORDED = ROOT / "testdata/recorded"
CASES = tomllib.loads((RECORDED / "cases.toml").read_text())
ANSWERS = json.loads((RECORDED / "answers.json").read_text())


class RecordedAnswers(PartsTest):
    def setUp(self):
        super().setUp()
        subprocess.run(["tar", "-xf", RECORDED / "tables.tar.xz", "-C", self.scratch], check=True)
        self.out = self.scratch / "out"

    def source(self, name):
        return self.scratch / "data/d" / name

    def write(self, *args):
        shutil.rmtree(self.out, ignore_errors=True)
        self.parts(*args, "--output", self.out, "--no-fsync")

    def written_rows(self, schema, *flags):
        return self.parts("cat", self.out, "--schema", schema, *flags, encoding="latin-1").stdout.split("\n")[:-1]

    def test_merges(self):
        for name, case in CASES["merge"].items():
            answer, schema = ANSWERS["merge"][name], self.scratch / f"metadata/d/{case['table']}.sql"
            for algorithm in ["horizontal"] if case.get("whole_rows") else ["horizontal", "vertical"]:
                with self.subTest(name, algorithm=algorithm):
                    self.write("merge", self.source(case["table"]), "--algorithm", algorithm, *case.get("flags", []))
                    self.assertEqual(sorted(part.name for part in self.out.glob("*_*_*")), answer["parts"])
                    self.assertEqual(self.written_rows(schema), answer["rows"])
                    for projection, rows in answer["projections"].items():
                        self.assertEqual(sorted(self.written_rows(schema, "--projection", projection)), rows)
                    self.parts("check", self.out, "--schema", schema)

    def test_rewrites(self):
        schema = self.scratch / "new.sql"
        for name, case in CASES["rewrite"].items():
            with self.subTest(name):
                schema.write_text(f"CREATE TABLE new {case['to']}")
                self.write("rewrite", self.source(case["table"]), "--to", schema, *case.get("flags", []))
                self.assertEqual(self.written_rows(schema), ANSWERS["rewrite"][name]["rows"])
                self.parts("check", self.out, "--schema", schema)

    def test_diffs(self):
        for name, case in CASES["diff"].items():
            with self.subTest(name):
                found = self.json("diff", *map(self.source, case["tables"]), *case.get("flags", []), exits=1)
                fields = ("result", "rows", "columns")
                ours = {p["partition_id"]: {f: p[f] for f in fields} for p in found["partitions"]}
                self.assertEqual(ours, ANSWERS["diff"][name])

    def test_plans(self):
        for name, queries in CASES["plans"].items():
            for sql in queries:
                with self.subTest(sql):
                    answer = ANSWERS["plans"][sql]
                    command = ["explain-projection", table(name), "--query", sql, "--clickhouse-version", "26.7"]
                    plan = self.json(*command, exits=1 if answer["error"] else 0)
                    if answer["error"]:
                        self.assertEqual(plan["error"]["code"], answer["error"])
                        continue
                    # ClickHouse counts no marks for what metadata answers.
                    fields = ["chosen", *(f for f in ("marks", "base_marks") if answer[f] is not None)]
                    self.assertEqual({f: plan[f] for f in fields}, {f: answer[f] for f in fields})
                    self.assertTrue(plan["exact"])
