#!/usr/bin/env python3
"""Draw tables from seeds, and hold their merges against ClickHouse's own. The seed also picks the algorithm.

    random_tables.py build/parts --first 0 --count 200
    random_tables.py build/parts --first 17 --show      the scenario that seed 17 gives
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import checks
import compare
from engine import EngineError
from fixtures import Failure, Program, Scenario, expect, written_parts
from situations.installing import finish_mutations
from table_generator import HOLD_CHANGES, draw_scenario


def merge_with_changes(parts: Program, scenario: Scenario) -> None:
    """The engine finishes its mutations and applies its patches when it next starts and merges."""
    with tempfile.TemporaryDirectory() as out:
        parts.run("merge", scenario.table, "--apply-mutations", "--apply-ttl", "--output", out)
        parts.run("check", *written_parts(Path(out)))
        with scenario.open() as engine:
            finish_mutations(engine)
            # A part that lost every row has lost its projections too, and would keep the others from merging.
            for name in engine.text("SELECT name FROM system.parts WHERE active AND rows = 0").split():
                engine.raw(f"ALTER TABLE t DROP PART '{name}'")
            engine.raw("OPTIMIZE TABLE t FINAL")
            compare.attach(engine, written_parts(Path(out)))
            compare.same_rows(engine)
            compare.true_primary_index(engine)
            compare.same_queries(engine, scenario.queries)


def expect_damage_in_engine(scenario: Scenario) -> None:
    """A lightweight DELETE can leave index files that no checksum lists, and its rows in a projection."""
    stale = "SELECT count() FROM system.parts WHERE table = 't' AND active AND has_lightweight_delete AND name IN "
    stale += "(SELECT parent_name FROM system.projection_parts WHERE table = 't' AND active)"
    with scenario.open() as engine:
        is_sound = engine.text("CHECK TABLE t SETTINGS check_query_single_value_result = 1") == "1"
        expect(not is_sound or engine.text(stale) != "0", "a false finding")


def verify(parts: Program, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        scenario = Scenario(Path(scratch, f"seed_{seed}.sql"))
        scenario.file.write_text(draw_scenario(seed))
        root = scenario.root
        try:
            if parts.run("check", scenario.table, exits=(0, 1)).returncode:
                return expect_damage_in_engine(scenario)
            if HOLD_CHANGES in scenario.file.read_text():
                return merge_with_changes(parts, scenario)
            combines = any(engine in scenario.file.read_text() for engine in checks.NEED_WHOLE_ROWS)
            checks.merge(parts, scenario, "vertical" if seed % 3 and not combines else "horizontal")
            if seed % 4 == 0:
                checks.cat(parts, scenario)
        finally:
            shutil.rmtree(root)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    if args.show:
        print(draw_scenario(args.first))
        return 0
    os.environ["TZ"] = "UTC"
    failed = 0
    for seed in range(args.first, args.first + args.count):
        try:
            verify(Program(args.binary.resolve()), seed)
        except (Failure, EngineError) as error:
            failed += 1
            print(f"FAIL seed {seed}\n     {type(error).__name__}: {str(error)[:800]}", flush=True)
    print(f"{args.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
