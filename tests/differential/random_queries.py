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
from planner import PINNED_FLAGS, engine_plan, engine_run
from query_generator import Generator

ENGINE_VERSION = "26.7"
QUERIES_PER_TABLE = 50
FORCED_FAILURES = ("PROJECTION_NOT_USED", "INDEX_NOT_USED", "INCORRECT_DATA")


def difference(ours: dict[str, Any], theirs: dict[str, Any]) -> str:
    found = {**ours, "error": ours["error"] and ours["error"]["code"]}
    fields = ["error"] if theirs["error"] else list(theirs)
    return ", ".join(f"{f} is {found[f]}, not {theirs[f]}" for f in fields if found[f] != theirs[f])


def check_table(parts: Program, seed: int, root: Path, tally: Counter[str], version: str, runs: bool) -> None:
    generator = Generator(seed)
    with Engine(root) as engine:
        for statement in ("CREATE DATABASE d", "USE d", *(generator.merged_table() if runs else generator.table())):
            engine.raw(statement)
        if version != ENGINE_VERSION:
            engine.raw(f"SET compatibility = '{version}'")
        plans: dict[str, dict[str, Any]] = {}
        while len(plans) < QUERIES_PER_TABLE:
            sql = generator.first_rows() if runs and generator.r.random() < 0.1 else generator.query()
            plan = engine_run(engine, sql) if runs else engine_plan(engine, sql)
            if plan["error"] in (None, *FORCED_FAILURES):
                plans[sql] = plan
    for sql, theirs in plans.items():
        options = ["--query", sql, "--clickhouse-version", version, "--format", "json", *([] if runs else PINNED_FLAGS)]
        try:
            ours = json.loads(parts.run("explain-projection", root / "data/d/t", *options, exits=(0, 1)).stdout)
            if runs:
                ours["marks"] = sum(scan["marks"] or 0 for scan in ours["scans"])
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
    parser.add_argument("--run", action="store_true", help="run the queries on merged parts, with default settings")
    parser.add_argument("--clickhouse-version", default=ENGINE_VERSION, help="for the engine's compatibility setting")
    args = parser.parse_args()
    os.environ["TZ"] = "UTC"
    tally: Counter[str] = Counter()
    for seed in range(args.seed, args.seed + max(1, args.count // QUERIES_PER_TABLE)):
        with tempfile.TemporaryDirectory() as scratch:
            check_table(Program(args.binary.resolve()), seed, Path(scratch), tally, args.clickhouse_version, args.run)
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.items()))
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
