"""Merges whose rows, groups or sources are too large for one window, and the memory that they may take."""

from __future__ import annotations

import os
import shutil
import subprocess
import time

from fixtures import expect, expect_equal, written_parts
from server import FILL, PLAIN, Server

AS_GIVEN = "SET optimize_on_insert = 0, max_threads = 1"
DIGEST = "SELECT count(), sum(cityHash64(*)) FROM t"


def run_within(server: Server, mib: int, *command: object) -> None:
    """A sanitizer's own memory would pass any limit, so its build runs without one."""
    if "PARTS_SANITIZED" in os.environ:
        server.run(*command)
        return
    report = server.home / "kib"
    limited = server.parts.command(*command, "--memory-limit", f"{mib}Mi")
    done = subprocess.run(["time", "-o", str(report), "-f", "%M", *limited], capture_output=True, timeout=300)
    expect(done.returncode == 0, f"{command[0]} exited {done.returncode}: {done.stderr[:300]!r}")
    expect(int(report.read_text()) <= mib * 1024, f"{command[0]} took {report.read_text().strip()} KiB")


def expect_as_after(server: Server, statement: str, rows: str = DIGEST) -> None:
    """The parts in `server.out` take the place of what the engine's statement leaves, and must have its rows."""
    with server.running(statement) as engine:
        expected = engine.raw(rows)
        engine.raw("TRUNCATE TABLE t")
        for part in written_parts(server.out):
            shutil.move(part, server.table / "detached")
            engine.raw(f"ALTER TABLE t ATTACH PART '{part.name}'")
        expect_equal("rows", engine.raw(rows), expected)
        expect_equal("CHECK TABLE", engine.raw("CHECK TABLE t SETTINGS check_query_single_value_result = 1"), b"1\n")
        engine.raw("DROP TABLE t SYNC")


def merges_as_the_engine(server: Server, mib: int, *options: object) -> None:
    run_within(server, mib, "merge", server.table, "--output", server.out, "--no-fsync", *options)
    expect_as_after(server, "OPTIMIZE TABLE t FINAL")


def groups_of_many_windows(server: Server) -> None:
    """Keys 1 and 3 have 150,000 rows each, among keys that have a few."""
    columns = "k UInt32, sign Int8, version UInt8, n UInt64, s String"
    key = "if(number % 100 = 0, number % 7, 1 + number % 2 * 2)"
    rows = f"{key}, if(intHash32(number) % 2 = 0, 1, -1), intHash32(number) % 251 = 0, number, toString(number)"
    inserts = [f"INSERT INTO t SELECT {rows} FROM numbers({i * 100_000}, 100000)" for i in range(3)]
    for engine, algorithm in (
        ("SummingMergeTree(n)", "horizontal"),
        ("ReplacingMergeTree(version)", "vertical"),
        ("CollapsingMergeTree(sign)", "horizontal"),
        ("VersionedCollapsingMergeTree(sign, version)", "vertical"),
    ):
        create = f"CREATE TABLE t ({columns}) ENGINE = {engine} ORDER BY k"
        server.sql(AS_GIVEN, create, "SYSTEM STOP MERGES t", *inserts)
        merges_as_the_engine(server, 48, "--algorithm", algorithm)


def a_burst_of_large_values(server: Server) -> None:
    """One granule of each part has 40 MB, in a column that is otherwise short."""
    value = "if(number % 100000 BETWEEN 50000 AND 50399, repeat(hex(number + 1000000000), 12500), toString(number))"
    rows = f"number % 100000 * 2 + intDiv(number, 100000), intHash32(number), {value}"
    one_block = "SET max_block_size = 100000, min_insert_block_size_bytes = 0"
    inserts = [f"INSERT INTO t SELECT {rows} FROM numbers({first}, 100000)" for first in (0, 100_000)]
    create = "CREATE TABLE t (id UInt64, v UInt32, s String) ENGINE = MergeTree ORDER BY id"
    server.sql(AS_GIVEN, one_block, create, *inserts, "ALTER TABLE t ADD PROJECTION p (SELECT * ORDER BY v)")
    run_within(server, 64, "materialize", server.table, "--projection", "p", "--output", server.home / "built")
    what_if = "--query", "SELECT id FROM t WHERE s = 'a'", "--what-if", "PROJECTION q (SELECT id ORDER BY s)"
    run_within(server, 64, "explain-projection", server.table, *what_if)
    merges_as_the_engine(server, 64, "--threads", 64, "--setting", "materialize_projections_on_merge=1")


def a_few_rows_into_a_large_part(server: Server) -> None:
    """Most granules are copied, also where an index needs their values."""
    columns = "k UInt32, s String, c LowCardinality(String), a Array(UInt16), INDEX i s TYPE minmax"
    rows = "toString(intHash32(number)), toString(number % 9), range(number % 4)"
    server.sql(
        f"CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY k SETTINGS min_bytes_for_wide_part = 0",
        f"INSERT INTO t SELECT number, {rows} FROM numbers(300000)",
        f"INSERT INTO t SELECT number * 90000 + 8192, {rows} FROM numbers(4)",
    )
    merges_as_the_engine(server, 48)


def index_over_a_floating_default(server: Server) -> None:
    server.sql(PLAIN, *FILL, "ALTER TABLE t ADD COLUMN seen DateTime DEFAULT now(), ADD INDEX i seen TYPE minmax")
    server.run("merge", server.table, "--in-place")
    query = f"SELECT sum(v) FROM t WHERE seen > {int(time.time())} SETTINGS use_query_condition_cache = 0"
    time.sleep(2)
    expect_equal("with the index", server.sql(query), server.sql(f"{query}, use_skip_indexes = 0"))


CASES = [groups_of_many_windows, a_burst_of_large_values, a_few_rows_into_a_large_part, index_over_a_floating_default]
