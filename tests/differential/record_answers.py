#!/usr/bin/env python3
"""Record ClickHouse's answers to testdata/recorded/cases.toml, so that tests can do without the engine.

This writes tables.tar.xz, the data root that ClickHouse makes of tables.sql, and answers.json.
"""

from __future__ import annotations

import json
import shutil
import tarfile
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine import Engine, statements
from planner import engine_plan

RECORDED = Path(__file__).resolve().parents[2] / "testdata/recorded"
Case = dict[str, Any]


def build_tables(root: Path) -> None:
    # An Ordinary database needs no symlinks, and the rules of the engines are left to the merge.
    settings = "SET allow_deprecated_database_ordinary = 1, optimize_on_insert = 0"
    setup = [settings, "CREATE DATABASE d ENGINE = Ordinary", "USE d"]
    with tempfile.TemporaryDirectory() as scratch, Engine(scratch) as engine:
        for sql in setup + statements((RECORDED / "tables.sql").read_text()):
            engine.raw(sql)
        for directory in ("data/d", "metadata/d"):
            shutil.copytree(engine.path / directory, root / directory)
        shutil.copy(engine.path / "metadata/d.sql", root / "metadata")


@contextmanager
def open_copy(root: Path, database: str) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory() as scratch, Engine(shutil.copytree(root, Path(scratch, "db"))) as engine:
        engine.raw(f"USE {database}")
        engine.raw("SET max_threads = 1, optimize_on_insert = 0, asterisk_include_materialized_columns = 1")
        yield engine


def lines(engine: Engine, sql: str) -> list[str]:
    """Aggregate states are bytes, and Latin-1 has a character for each."""
    return engine.raw(sql).decode("latin-1").split("\n")[:-1]


def stored_rows(engine: Engine, table: str) -> list[str]:
    order = "ORDER BY _partition_id, _part_offset SETTINGS optimize_use_projections = 0"
    return lines(engine, f"SELECT * FROM {table} {order}")


def merge(engine: Engine, case: Case) -> Case:
    table = case["table"]
    engine.raw(f"OPTIMIZE TABLE {table} FINAL {case.get('optimize', '')} SETTINGS optimize_throw_if_noop = 1")
    return {
        "parts": lines(engine, f"SELECT name FROM system.parts WHERE table = '{table}' AND active ORDER BY name"),
        "rows": stored_rows(engine, table),
        "projections": {
            name: sorted(lines(engine, f"SELECT * FROM mergeTreeProjection(d, {table}, {name})"))
            for name in case.get("projections", [])
        },
    }


def rewrite(engine: Engine, case: Case) -> Case:
    for sql in (f"CREATE TABLE new {case['to']}", f"INSERT INTO new {case['select']}", "OPTIMIZE TABLE new FINAL"):
        engine.raw(sql)
    return {"rows": stored_rows(engine, "new")}


def diff(engine: Engine, case: Case) -> Case:
    answer = {}
    for partition in lines(engine, f"SELECT DISTINCT _partition_id FROM {case['tables'][0]} ORDER BY 1"):
        a, b = (
            engine.rows(f"SELECT * FROM {table} {case['modifier']} WHERE _partition_id = '{partition}' ORDER BY ALL")
            for table in case["tables"]
        )
        columns = [name for name in a[0] if sorted(row[name] for row in a) != sorted(row[name] for row in b)]
        answer[partition] = {
            "result": "same" if a == b else "different",
            "rows": [len(a), len(b)],
            "columns": columns if len(a) == len(b) else [],
        }
    return answer


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return member


def main() -> None:
    cases = tomllib.loads((RECORDED / "cases.toml").read_text())
    answers: dict[str, Case] = {}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        build_tables(root)
        with tarfile.open(RECORDED / "tables.tar.xz", "w:xz") as archive:
            archive.add(root, ".", filter=without_owner)
        for ask in (merge, rewrite, diff):
            for name, case in cases[ask.__name__].items():
                with open_copy(root, "d") as engine:
                    answers.setdefault(ask.__name__, {})[name] = ask(engine, case)
    with open_copy(RECORDED.parent / "server", "shop") as engine:
        queries = [(table, sql) for table, listed in cases["plans"].items() for sql in listed]
        answers["plans"] = {sql: engine_plan(engine, sql, table) for table, sql in queries}
    (RECORDED / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
