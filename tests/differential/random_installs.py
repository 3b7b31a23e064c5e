#!/usr/bin/env python3
"""Interrupt every way into a plain table, and compare SELECT ... FINAL with that of a twin that nothing touched.

    random_installs.py build/parts [--seed N] [--count N] [--stride N]

A seed picks an engine, a writer and a route, so that any 49 seeds in a row have each engine with each writer. It makes
one table for each interruption: SIGKILL at a file operation, or the loss of the client at a statement. Then the server
restarts, gets inserts and mutations, and the same commands run again. `--stride 1` leaves no operation out.
"""

from __future__ import annotations

import argparse
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from client import serving
from engine import Engine, EngineError
from fixtures import Failure, Program, expect, expect_equal
from replicas import wait_until
from server import Server, play

ENGINES = ["", "Replacing", "Collapsing", "VersionedCollapsing", "Summing", "Aggregating", "Coalescing"]
ARGUMENTS = {"Collapsing": "sign", "VersionedCollapsing": "sign, batch", "Summing": "v"}
WRITERS = ["merge", "in_place", "materialize", "salvage", "rewrite", "repair", "undo"]
SETTINGS = (
    "index_granularity = 20, min_bytes_for_wide_part = {wide}, min_compress_block_size = 1, old_parts_lifetime = 0, "
    "deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'drop'"
)
# Damage goes into `junk`, so that the other columns can be compared before the salvage too.
SELECT = "SELECT k % 2, groupArray((k, batch, v, tag)) FROM (SELECT k, batch, v, tag FROM {} ORDER BY ALL) GROUP BY 1"
LOST = "k % 2 = 0 AND k < 40"


@dataclass(frozen=True)
class Interruption:
    kill_at: int = 0
    lose_client_at: int = 0


class Trial:
    def __init__(self, server: Server, seed: int, stride: int) -> None:
        self.server, self.stride, self.chance = server, stride, random.Random(seed)
        self.kind, self.writer = ENGINES[(seed + seed // 7) % 7], WRITERS[seed % 7]
        self.runs = self.writer != "in_place" and (seed // 7 + seed) % 2 == 1
        self.is_damaged = self.writer in ("salvage", "repair")
        self.faulty = server.parts.binary.parent / "tests/parts_faulty"

    def create(self, engine: Engine, name: str, loses_rows: bool = False) -> None:
        columns = "k UInt32, batch UInt8, v UInt64, tag String, sign Int8, junk UInt64"
        settings = SETTINGS.format(wide=0 if self.is_damaged else 10**9)
        kind = f"{self.kind}MergeTree({ARGUMENTS.get(self.kind, '')})"
        engine.raw(f"CREATE TABLE {name} ({columns}) ENGINE = {kind} PARTITION BY k % 2 ORDER BY k SETTINGS {settings}")
        for batch in range(3):
            self.insert(engine, name, batch, f"NOT ({LOST})" if loses_rows and batch == 1 else "1")
        if self.writer == "materialize":
            engine.raw(f"ALTER TABLE {name} ADD PROJECTION p (SELECT tag, count() GROUP BY tag)")
        if self.writer == "rewrite":
            engine.raw(f"CREATE TABLE {name}_new AS {name}")

    def insert(self, engine: Engine, name: str, batch: int, condition: str = "1") -> None:
        rows = f"SELECT number AS k, {batch}, k + {batch} + 1, 'a', 1, intHash64(k) FROM numbers({120 - 25 * batch})"
        engine.raw(f"INSERT INTO {name} {rows} WHERE {condition}")

    def write(self, name: str) -> list[object]:
        """Does all that comes before the command that changes the table, and returns that."""
        table, out, run = self.server.root / "data/d" / name, self.server.home / name, self.server.run
        if self.is_damaged:
            with open(next(table.glob("0_3_3_*")) / "junk.bin", "r+b") as file:
                file.seek(30)
                file.write(b"oops")
        if self.writer == "in_place":
            return ["merge", table, "--in-place"]
        if self.writer == "repair":
            return ["repair", table]
        if self.writer == "salvage":
            report = self.server.json("salvage", next(table.glob("0_3_3_*")), "--output", out, exits=(1,))
            expect_equal("lost rows", [(lost["first_row"], lost["rows"]) for lost in report["lost"]], [(0, 20)])
        elif self.writer == "materialize":
            run("materialize", *table.glob("?_[34]_[34]_*"), "--projection", "p", "--output", out)
        elif self.writer == "rewrite":
            run("rewrite", table, "--to", self.server.root / f"metadata/d/{name}_new.sql", "--output", out)
        else:
            run("merge", *table.glob("?_[1234]_[1234]_*"), "--output", out)
        if self.writer == "undo":
            run("install", out)
        return ["install", out, *(["--undo"] if self.writer == "undo" else [])]

    def attempt(
        self, command: list[object], engine: Engine | None, how: Interruption, fault: str = ""
    ) -> tuple[int, str, int]:
        """The exit status, stderr, and how many statements were sent."""
        sent = 0

        def query(sql: str) -> str:
            nonlocal sent
            assert engine
            sent += 1
            answer = engine.text(sql, "TSV") if not how.lose_client_at or sent <= how.lose_client_at else ""
            if how.lose_client_at and sent >= how.lose_client_at:
                raise EngineError("Code: 32. Attempt to read after eof")
            return answer

        faults = {"PARTS_FAULT": fault or str(int(signal.SIGKILL)), "PARTS_FAULT_AT": str(how.kill_at or -1)}
        with serving(query) as client:
            words = [
                self.faulty,
                *command,
                "--timezone",
                "UTC",
                "--threads",
                1,
                *(["--client", client] if engine else []),
            ]
            env = {**os.environ, **faults, "PARTS_FAULT_IN_REMOVALS": "1"}
            done = subprocess.run(list(map(str, words)), env=env, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stderr + done.stdout, sent

    @contextmanager
    def route(self) -> Iterator[Engine | None]:
        if self.runs:
            with self.server.running() as engine:
                yield engine
        else:
            yield None

    def interruptions(self) -> list[Interruption]:
        with self.server.running() as setup:
            self.create(setup, "pilot")
        command = self.write("pilot")
        with self.route() as engine:
            status, said, statements = self.attempt(command, engine, Interruption(), "trace")
        expect(status == 0, f"with no fault it exits {status}: {said[-400:]}")
        calls = [line for line in said.splitlines() if line.startswith("traced ")]
        # Each rename into or out of the table, and the call after it, is tried whatever the stride.
        renames = [at for at, call in enumerate(calls, 1) if call == "traced rename"][-5:]
        places = {*range(self.chance.randint(1, self.stride), len(calls) + 1, self.stride), *renames, renames[-1] + 1}
        kills = [Interruption(kill_at=at) for at in sorted(places)]
        return kills + [Interruption(lose_client_at=at) for at in range(1, statements + 1, 1 + statements // 10)]

    def meddle(self, engine: Engine, names: list[str], batch: int, mutates: bool) -> None:
        engine.raw("SET lightweight_deletes_sync = 0")
        for name in names:
            self.insert(engine, name, batch)
            if mutates:
                engine.raw(f"ALTER TABLE {name} UPDATE tag = concat(tag, 'b') WHERE k % 3 = 0")
                engine.raw(f"DELETE FROM {name} WHERE k % 10 = {batch}")
        wait_until(lambda: engine.text("SELECT countIf(NOT is_done) FROM system.mutations") == "0", "the mutations")

    def play(self) -> int:
        cases = {f"t{number}": how for number, how in enumerate(self.interruptions())}
        with self.server.running() as setup:
            for name in [*cases, "before", "after"]:
                self.create(setup, name, loses_rows=name == "after" and self.is_damaged)
        commands = {name: self.write(name) for name in cases}
        suffix = "_new" if self.writer == "rewrite" else ""
        twins = [f"before{suffix}", "after"]
        if not suffix:
            with self.server.running() as setup:
                self.meddle(setup, [*cases, *twins], 3, mutates=False)
        with self.route() as engine:
            for name, how in cases.items():
                status, said, _ = self.attempt(commands[name], engine, how)
                expect(status in (0, -signal.SIGKILL if how.kill_at else 3), f"{how} exits {status}: {said[-400:]}")
        # A repair that comes after a mutation finds the damage in a part of another name, with deleted rows.
        mutates = self.chance.random() < 0.5 and self.writer != "repair"
        with self.server.running() as setup:
            self.compare(setup, {name + suffix: twins for name in cases}, "after the interruption")
            if not suffix:
                self.meddle(setup, [*cases, *twins], 4, mutates)
        allowed = {}
        with self.route() as engine:
            for name, how in cases.items():
                status, said, _ = self.attempt(commands[name], engine, Interruption())
                expect(status == 0 or (status == 4 and mutates), f"after {how} it exits {status}: {said[-400:]}")
                allowed[name + suffix] = ["after"] if status == 0 else twins
        with self.server.running() as setup:
            self.meddle(setup, [*allowed, *twins], 1, mutates=True)
            self.compare(setup, allowed, "at the end")
        report = self.server.json("check", self.server.root, "--quick", exits=(0, 1))
        for table in report["tables"]:
            kinds = {finding["kind"] for finding in table["findings"]}
            expect(allowed.get(table["name"][2:]) != ["after"] or not kinds, f"check finds {kinds} in {table['name']}")
        return len(cases)

    def compare(self, engine: Engine, allowed: dict[str, list[str]], when: str) -> None:
        """Each partition must be that of one of the twins."""

        def partitions(name: str) -> dict[str, str]:
            return dict(
                line.split("\t")
                for line in engine.text(SELECT.format(f"{name} FINAL" if self.kind else name)).splitlines()
            )

        twins = {name: partitions(name) for name in set(itertools.chain(*allowed.values()))}
        for name, options in allowed.items():
            ours = partitions(name)
            for partition in "01":
                is_right = any(ours.get(partition) == twins[twin].get(partition) for twin in options)
                expect(is_right, f"{when}, partition {partition} of {name} is not that of {options}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=14)
    parser.add_argument("--stride", type=int, default=40)
    args = parser.parse_args()
    tempfile.tempdir = "/dev/shm"  # Syncing costs nothing there.
    failed, interruptions = 0, []
    for seed in range(args.seed, args.seed + args.count):
        try:
            play(
                Program(args.binary.resolve()),
                lambda server: interruptions.append(Trial(server, seed, args.stride).play()),
                True,
                False,
            )
        except (Failure, EngineError) as error:
            failed += 1
            print(f"FAIL seed {seed} ({WRITERS[seed % 7]}): {str(error)[:800]}", flush=True)
    print(f"{sum(interruptions)} interruptions")
    print(f"{args.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
