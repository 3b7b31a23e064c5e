#!/usr/bin/env python3
"""Holds every function against the engine, for result types and values.

    random_functions.py BINARY [--count N] [--seed N] [--only TEXT]

functions/inputs.sql builds a table of edge values and seeded random ones. Each line of functions/*.txt is an
expression over it, in which <a|b> stands for each of the choices. `parts cat` computes it as an ALIAS column.
It may refuse only a line that starts with `?`. What the engine rejects proves nothing, and is passed over.
"""

from __future__ import annotations

import argparse
import itertools
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from engine import Engine, EngineError, statements
from fixtures import Failure, Program

CASES = Path(__file__).parent / "functions"
CHOICES = re.compile(r"<([^<>]*\|[^<>]*)>")
REFUSED = 4


@dataclass(frozen=True)
class Case:
    expression: str
    may_refuse: bool


def expand(line: str) -> list[Case]:
    pieces = CHOICES.split(line.removeprefix("? "))
    options = [piece.split("|") if i % 2 else [piece] for i, piece in enumerate(pieces)]
    return [Case("".join(chosen), line.startswith("? ")) for chosen in itertools.product(*options)]


def choose_cases(only: str, count: int, generator: random.Random) -> list[Case]:
    """Up to `count` cases of every line."""
    files = sorted(CASES.glob("*.txt"))
    lines = [line for file in files for line in file.read_text().splitlines() if re.search(only, f"{file.stem}/{line}")]
    expanded = [expand(line) for line in lines if line and not line.startswith("#")]
    return [case for cases in expanded for case in generator.sample(cases, min(count, len(cases)))]


def compare(parts: Program, engine: Engine, columns: str, case: Case) -> str:
    try:
        theirs = engine.raw(f"SELECT toTypeName({case.expression}), {case.expression} FROM d.t ORDER BY k").split(b"\n")
    except EngineError:
        return "rejected by the engine"
    schema = engine.path / "schema.sql"
    aliases = f"result_type ALIAS toTypeName({case.expression}), result ALIAS {case.expression}"
    schema.write_text(f"CREATE TABLE t ({columns}, {aliases}) ENGINE = MergeTree ORDER BY k")
    done = parts.run(
        "cat", engine.path / "data/d/t", "--schema", schema, "--columns", "result_type,result", "--threads", 1,
        exits=(0, REFUSED) if case.may_refuse else (0,),
    )  # fmt: skip
    if done.returncode == REFUSED:
        return "refused"
    for row, (got, wanted) in enumerate(itertools.zip_longest(done.stdout.split(b"\n"), theirs)):
        if got != wanted:
            names = sorted(set(re.findall(r"\w+", case.expression)) & set(re.findall(r"`(\w+)`", columns))) or ["k"]
            inputs = engine.text(f"SELECT {', '.join(names)} FROM d.t WHERE k = {row}", "Values")
            raise Failure(f"for {inputs[:150]} got {got!r:.150}, ClickHouse has {wanted!r:.150}")
    return "equal"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--count", type=int, default=6, help="the most cases to draw from one line")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a regular expression for the file's name or the line")
    args = parser.parse_args()
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, Engine(scratch) as engine:
        for sql in statements((CASES / "inputs.sql").read_text().replace("$seed", str(args.seed))):
            engine.raw(sql)
        engine.raw("SET print_pretty_type_names = 0")
        columns = ", ".join(f"`{column['name']}` {column['type']}" for column in engine.rows("DESCRIBE d.t"))
        for case in choose_cases(args.only, args.count, random.Random(args.seed)):
            try:
                outcomes[compare(Program(args.binary.resolve()), engine, columns, case)] += 1
            except Failure as failure:
                outcomes["failed"] += 1
                print(f"FAIL {case.expression}: {failure}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return 1 if outcomes["failed"] or not outcomes["equal"] else 0


if __name__ == "__main__":
    sys.exit(main())
