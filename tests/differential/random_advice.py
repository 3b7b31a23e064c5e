#!/usr/bin/env python3
"""Have ClickHouse follow `parts advise` on random workloads, and measure what each query then reads."""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from engine import Engine, EngineError
from fixtures import Program
from query_generator import Generator

QUERIES = 12
HARM = 1.1


def rows_read(engine: Engine, sql: str) -> int:
    return int(json.loads(engine.text(sql, "JSON"))["statistics"]["rows_read"])


def check_advice(parts: Program, seed: int, root: Path) -> tuple[int, int]:
    """Return how many queries read fewer rows, and how many read clearly more."""
    generator = Generator(seed)
    with Engine(root / "db") as engine:
        setup = "CREATE DATABASE d", "USE d", "SET use_query_condition_cache = 0, mutations_sync = 2"
        for statement in (*setup, *generator.table(with_projections=False)):
            engine.raw(statement)
        before = {}
        for sql in (generator.query() for _ in range(QUERIES)):
            with suppress(EngineError):
                before[sql] = rows_read(engine, sql)
        (root / "queries.sql").write_text(";\n".join(before))
        workload = "--query-file", root / "queries.sql", "--clickhouse-version", "26.7"
        for statement in parts.json("advise", root / "db/data/d/t", *workload)["statements"]:
            engine.raw(statement)
        helped = harmed = 0
        for sql, rows in before.items():
            after = rows_read(engine, sql)
            helped += after < rows
            if after > HARM * rows:
                harmed += 1
                print(f"FAIL seed {seed}: {sql}\n     reads {after} rows, and read {rows}")
    return helped, harmed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--count", type=int, default=3, help="how many workloads")
    args = parser.parse_args()
    os.environ["TZ"] = "UTC"
    results = []
    for seed in range(args.count):
        with tempfile.TemporaryDirectory() as scratch:
            results.append(check_advice(Program(args.binary.resolve()), seed, Path(scratch)))
    helped, harmed = map(sum, zip(*results))
    print(f"{helped} queries read fewer rows, {harmed} read more")
    return 0 if helped and not harmed else 1


if __name__ == "__main__":
    sys.exit(main())
