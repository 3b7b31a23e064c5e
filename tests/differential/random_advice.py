#!/usr/bin/env python3
"""Have ClickHouse follow `parts advise` on random workloads, and hold its plans against the predicted ones."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from pathlib import Path

from engine import Engine
from fixtures import Program
from planner import engine_plan
from query_generator import Generator

QUERIES = 12


def check_advice(parts: Program, seed: int, root: Path) -> tuple[int, int]:
    """Return how many queries read an advised projection, and how many differ from the prediction."""
    generator = Generator(seed)
    with Engine(root / "db") as engine:
        for statement in ("CREATE DATABASE d", "USE d", *generator.table(with_projections=False)):
            engine.raw(statement)
        queries = [sql for sql in (generator.query() for _ in range(QUERIES)) if not engine_plan(engine, sql)["error"]]
        (root / "queries.sql").write_text(";\n".join(queries))
        advice = parts.json(
            "advise", root / "db/data/d/t", "--query-file", root / "queries.sql", "--clickhouse-version", "26.7"
        )
        for projection in advice["projections"]:
            engine.raw(projection["statement"])
            engine.raw(projection["materialize_statement"] + " SETTINGS mutations_sync = 2")
        names = [projection["name"] for projection in advice["projections"]]
        served = wrong = 0
        for sql, predicted in zip(queries, advice["queries"]):
            plan = engine_plan(engine, sql)
            served += plan["chosen"] in names
            if (plan["chosen"], plan["marks"]) != (predicted["chosen"], predicted["marks"]):
                wrong += 1
                print(f"FAIL seed {seed}: {sql}\n     predicted {predicted['chosen']}, {predicted['marks']}: {plan}")
    return served, wrong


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
    served, wrong = map(sum, zip(*results))
    print(f"{served} queries read an advised projection, {wrong} differed from the prediction")
    return 0 if served and not wrong else 1


if __name__ == "__main__":
    sys.exit(main())
