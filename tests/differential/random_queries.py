#!/usr/bin/env python3
"""Hold `parts explain-projection` against ClickHouse's planner, on random queries of random tables."""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from engine import Engine
from fixtures import Failure, Program
from planner import engine_plan
from query_generator import Generator

QUERIES_PER_TABLE = 50
FORCED_FAILURES = ("PROJECTION_NOT_USED", "INDEX_NOT_USED", "INCORRECT_DATA")


def difference(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    found = {**ours, "error": ours["error"] and ours["error"]["code"]}
    fields = ["error"] if theirs["error"] else list(theirs)
    return ", ".join(f"{f} is {found[f]}, not {theirs[f]}" for f in fields if found[f] != theirs[f])


def check_table(parts: Program, seed: int, root: Path, tally: Counter[str]) -> None:
    generator = Generator(seed)
    with Engine(root) as engine:
        for statement in ("CREATE DATABASE d", "USE d", *generator.table()):
            engine.raw(statement)
        plans: dict[str, dict[str, Any]] = {}
        while len(plans) < QUERIES_PER_TABLE:
            sql = generator.query()
            if (plan := engine_plan(engine, sql))["error"] in (None, *FORCED_FAILURES):
                plans[sql] = plan
    for sql, theirs in plans.items():
        options = ["--query", sql, "--clickhouse-version", "26.7", "--format", "json"]
        try:
            ours = json.loads(parts.run("explain-projection", root / "data/d/t", *options, exits=(0, 1)).stdout)
            problem = difference(ours, theirs)
            if ours["exact"]:
                outcome = "failed" if problem else "agreed"
            else:
                outcome = "differed but said so" if problem else "agreed though inexact"
        except Failure as failure:
            problem, outcome = str(failure), "failed"
        tally[outcome] += 1
        if problem:
            print(f"{outcome.upper()} seed {seed}: {sql}\n     {problem}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--count", type=int, default=300, help="how many queries")
    parser.add_argument("--seed", type=int, default=0, help="of the first table; the next ones count up")
    args = parser.parse_args()
    os.environ["TZ"] = "UTC"
    tally: Counter[str] = Counter()
    for seed in range(args.seed, args.seed + max(1, args.count // QUERIES_PER_TABLE)):
        with tempfile.TemporaryDirectory() as scratch:
            check_table(Program(args.binary.resolve()), seed, Path(scratch), tally)
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.items()))
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
