"""parts cat --final, and the formats with a header."""

from __future__ import annotations

import shutil

from fixtures import expect, expect_equal
from server import Server

COLUMNS = "(k UInt16, p UInt8, v Int32, sign Int8, version UInt8, gone UInt8, n Nullable(Int8))"
ENGINES = {
    "replacing": "ReplacingMergeTree",
    "versions": "ReplacingMergeTree(version, gone)",
    "collapsing": "CollapsingMergeTree(sign)",
    "versioned": "VersionedCollapsingMergeTree(sign, version)",
    "summing": "SummingMergeTree(v)",
    "coalescing": "CoalescingMergeTree(n)",
}


def fill(table: str, seed: int, rows: int) -> str:
    pick = [f"cityHash64(number, {seed}, {column})" for column in range(7)]
    values = f"{pick[0]} % 300, {pick[1]} % 3, toInt32({pick[2]} % 3) - 1, if({pick[3]} % 2, 1, -1), {pick[4]} % 3"
    return f"INSERT INTO {table} SELECT {values}, {pick[5]} % 2, nullIf({pick[6]} % 2, 0) FROM numbers({rows})"


def final_on_every_engine(server: Server) -> None:
    """Equal keys lie in several partitions, and a condition must not bring a replaced row back."""
    apart = "do_not_merge_across_partitions_select_final=1"
    asked = {"": (), "WHERE p = 1 AND v > 0": ("--where", "p = 1 AND v > 0"), f"SETTINGS {apart}": ("--setting", apart)}
    answers = {}
    with server.running("SET lightweight_deletes_sync = 2, optimize_on_insert = 0") as engine:
        for name, clause in ENGINES.items():
            engine.raw(f"CREATE TABLE {name} {COLUMNS} ENGINE = {clause} PARTITION BY p ORDER BY k")
            for seed in range(3):
                engine.raw(fill(name, seed, 400))
            engine.raw(f"DELETE FROM {name} WHERE k % 7 = 0 AND version = 2")
            for tail in asked:
                answers[name, tail] = engine.raw(f"SELECT * FROM {name} FINAL {tail}")
    for (name, tail), rows in answers.items():
        expect(bool(rows), f"{name} {tail} has no rows")
        server.expect_rows(server.root / "data/d" / name, rows, "--final", *asked[tail])


def final_on_merged_collapsing_parts(server: Server) -> None:
    """Where signs do not alternate, it matters which rows lie in one merged part. Also with too many parts to open."""
    answers = {}
    with server.running("SET optimize_on_insert = 1, min_insert_block_size_rows = 1, max_threads = 1") as engine:
        for name, block_rows in {"few": 1000, "many": 30}.items():
            columns = "(k UInt16, sign Int8, v UInt32)"
            engine.raw(f"CREATE TABLE {name} {columns} ENGINE = {ENGINES['collapsing']} ORDER BY k")
            values = "intHash32(intDiv(number, 2)) % 900, if(intHash32(number) % 2, 1, -1), number"
            engine.raw(f"INSERT INTO {name} SELECT {values} FROM numbers(4200) SETTINGS max_block_size = {block_rows}")
            answers[name] = engine.raw(f"SELECT * FROM {name} FINAL")
        expect(int(engine.raw("SELECT countIf(table = 'many') FROM system.parts")) > 128, "too few parts")
    for name, rows in answers.items():
        server.expect_rows(server.root / "data/d" / name, rows, "--final")


def final_on_more_parts_than_can_be_open(server: Server) -> None:
    table = f"CREATE TABLE t {COLUMNS} ENGINE = ReplacingMergeTree PARTITION BY p ORDER BY (k, p)"
    small_blocks = "SET max_block_size = 6, min_insert_block_size_rows = 1, max_threads = 1"
    with server.running(table, small_blocks, fill("t", 0, 1200)) as engine:
        rows = engine.raw("SELECT v, k FROM t FINAL")
        expect(int(engine.raw("SELECT countIf(partition = '1') FROM system.parts")) > 128, "too few parts")
    server.expect_rows(server.table, rows, "--final", "--columns", "v,k")


def headers(server: Server) -> None:
    columns = "(`a\"b\\tc` UInt8, e Enum8('it''s' = 1), pair Tuple(x UInt8, y Tuple(String, UInt8)), l Array(UInt8))"
    setup = f"CREATE TABLE t {columns} ENGINE = MergeTree ORDER BY ()", "INSERT INTO t VALUES (1, 1, (2, ('a', 3)), [])"
    names = [f"{rows}WithNames{types}" for rows in ("CSV", "TSV", "TabSeparated") for types in ("", "AndTypes")]
    with server.running(*setup) as engine:
        answers = {name: engine.raw("SELECT * FROM t", name) for name in [*names, "JSONEachRow", "TabSeparated"]}
        no_rows = engine.raw("SELECT * FROM t WHERE 0", "CSVWithNames")
    loose = shutil.copytree(server.table / "all_1_1_0", server.home / "all_1_1_0")
    for path in (server.table, loose):
        for name, text in answers.items():
            expect_equal(name, server.run("cat", path, "--format", name), text)
        expect_equal("no rows", server.run("cat", path, "--format", "csvwithnames", "--where", "0"), no_rows)


CASES = [final_on_every_engine, final_on_merged_collapsing_parts, final_on_more_parts_than_can_be_open, headers]
