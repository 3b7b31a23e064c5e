#!/usr/bin/env python3
"""How long `parts install` keeps a table detached, and how much of that is its own work.

    install_pause.py build/parts [--parts N]

The table has N parts in 10 partitions. A merge replaces them by 10 parts, and a backfill by N.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "differential"))

from client import serving  # noqa: E402
from fixtures import Program, expect_equal  # noqa: E402
from server import Server, play  # noqa: E402

TABLE = "CREATE TABLE t (k UInt32, v UInt32) ENGINE = MergeTree PARTITION BY k % 10 ORDER BY k"
ONE_ROW_EACH = "SETTINGS max_block_size = 1, min_insert_block_size_rows = 1, min_insert_block_size_bytes = 1"
PROJECTION = "ALTER TABLE t ADD PROJECTION p (SELECT v, count() GROUP BY v)"


def measure(server: Server, parts: int) -> None:
    fill = f"INSERT INTO t SELECT number, 7 FROM numbers({parts}) {ONE_ROW_EACH}"
    with server.running(TABLE, fill, PROJECTION) as engine, serving(lambda sql: engine.text(sql, "TSV")) as client:
        for command, *flags in (["materialize", "--projection", "p"], ["merge"]):
            server.run(command, server.table, *flags, "--output", server.home / command)
            (table,) = server.json("install", server.home / command, "--client", client)["tables"]
            expect_equal("rows", engine.text("SELECT count() FROM t"), str(parts))
            own, whole = table["own_pause_seconds"], table["pause_seconds"]
            print(f"{command}: {len(table['parts'])} new parts, {own:.2f} s of a pause of {whole:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--parts", type=int, default=5000)
    args = parser.parse_args()
    play(Program(args.binary.resolve()), lambda server: measure(server, args.parts), True, False)


if __name__ == "__main__":
    main()
