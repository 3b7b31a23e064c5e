"""parts cat with a condition: the rows are those of SELECT, and the indexes spare the others."""

from __future__ import annotations

from pathlib import Path

from fixtures import expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, Server

WIDE = "min_bytes_for_wide_part = 0, index_granularity = 100, min_compress_block_size = 1"


def spoil(file: Path) -> None:
    """Damage the first block of a column."""
    with open(file, "r+b") as opened:
        opened.write(b"spoilt")


def deleted_rows_on_request(server: Server) -> None:
    where = "k BETWEEN 1490 AND 1509"
    with server.running(PLAIN, *FILL, "DELETE FROM t WHERE k < 1500") as engine:
        kept = engine.raw(f"SELECT * FROM t WHERE {where}")
        every = engine.raw(f"SELECT k, _row_exists FROM t WHERE {where} SETTINGS apply_deleted_mask = 0")
    expect_equal("rows", (kept.count(b"\n"), every.count(b"\n")), (10, 20))
    server.expect_rows(server.table, kept, "--where", where)
    unmasked = "--columns", "k,_row_exists", "--setting", "apply_deleted_mask=0"
    server.expect_rows(server.table, every, "--where", where, *unmasked)


def virtual_columns_and_subcolumns(server: Server) -> None:
    table = "CREATE TABLE t (k UInt32, p Tuple(a UInt8, b String), n Nullable(Int8), twice ALIAS k * 2)"
    rows = "INSERT INTO t SELECT number, (number, 'x'), nullIf(number % 3, 0) FROM numbers(9)"
    columns = "_part,_partition_id,_partition_value,_part_data_version,_part_offset,_block_number,p.a,n.null,twice"
    with server.running(f"{table} ENGINE = MergeTree PARTITION BY (k % 2, k > 4) ORDER BY k", rows) as engine:
        every = engine.raw(f"SELECT {columns} FROM t")
        some = engine.raw("SELECT * FROM t WHERE _partition_id IN ('0-1', '1-0')")
    server.expect_rows(server.table, every, "--columns", columns)
    server.expect_rows(server.table, some, "--partition", "0-1", "--partition", "1-0")
    server.expect_rows(server.table, some, "--where", "_partition_value.1 != _partition_value.2")


def each_index_spares_the_damaged_rows(server: Server) -> None:
    table = "CREATE TABLE t (day Date, k UInt32, v UInt32, INDEX i v TYPE minmax GRANULARITY 1) ENGINE = MergeTree"
    rows = "INSERT INTO t SELECT toDate('2026-01-31') + intDiv(number, 500), number, number * 2 FROM numbers(1000)"
    conditions = {
        "day = '2026-02-01'": "use_partition_pruning",
        "k BETWEEN 250 AND 260": "use_primary_key",
        "v = 900": "use_skip_indexes",
    }
    with server.running(f"{table} PARTITION BY toYYYYMM(day) ORDER BY k SETTINGS {WIDE}", rows) as engine:
        by_name = "_part != '202601_1_1_0'"
        answers = {where: engine.raw(f"SELECT * FROM t WHERE {where}") for where in [*conditions, by_name]}
    for column in ("day", "k", "v"):
        spoil(server.table / f"202601_1_1_0/{column}.bin")
    for where, setting in conditions.items():
        server.expect_rows(server.table, answers[where], "--where", where)
        server.run("cat", server.table, "--where", where, "--setting", f"{setting}=0", exits=(3,))
    (server.table / "202601_1_1_0/columns.txt").write_text("")
    server.expect_rows(server.table, answers[by_name], "--where", by_name)


def a_patch_outdates_an_index(server: Server) -> None:
    table = PATCHABLE.replace("v UInt32", "v UInt32, INDEX i v TYPE minmax")
    rows = server.sql(table, *FILL, "UPDATE t SET v = 8 WHERE k % 500 = 1", "SELECT * FROM t WHERE v = 8")
    expect_equal("rows", rows.count(b"\n"), 6)
    server.expect_rows(server.table, rows, "--where", "v = 8")


def a_new_type_outdates_an_index(server: Server) -> None:
    table = PLAIN.replace("v UInt32", "v UInt32, INDEX i v TYPE bloom_filter")
    changes = "SYSTEM STOP MERGES t", "ALTER TABLE t MODIFY COLUMN v String"
    rows = server.sql(table, FILL[0], *changes, "SELECT * FROM t WHERE identity(v) = '7'")
    server.expect_rows(server.table, rows, "--where", "v = '7'")


def nan_passes_a_negated_test(server: Server) -> None:
    table = "CREATE TABLE t (k UInt8, f Float64, INDEX i f TYPE minmax) ENGINE = MergeTree ORDER BY k"
    server.sql(table, "INSERT INTO t VALUES (1, 1), (2, nan), (3, 1)")
    for where in ("f != 1", "NOT (f < 5)", "(f < 5) = 0"):
        server.expect_rows(server.table, server.sql(f"SELECT * FROM t WHERE identity({where})"), "--where", where)


def keys_of_another_zone_rule_nothing_out(server: Server) -> None:
    """The parts were written in Tokyo's zone, and the condition is read in UTC."""
    table = "CREATE TABLE t (ts DateTime) ENGINE = MergeTree PARTITION BY toDate(ts) ORDER BY (toHour(ts), ts)"
    tokyo = table.replace("DateTime", "DateTime('Asia/Tokyo')")
    rows = "INSERT INTO t SELECT 1767225600 + number * 600 FROM numbers(432)"
    where = "toDate(ts) = '2026-01-02' AND toHour(ts) = 20"
    select = f"SELECT toDateTime(ts, 'UTC') AS u FROM t WHERE identity({where.replace('ts', 'u')})"
    expected = server.sql(f"{tokyo} SETTINGS index_granularity = 2", rows, select)
    for file in (server.root / "metadata/d/t.sql", *server.table.glob("*/columns.txt")):
        file.write_text(file.read_text().replace("('Asia/Tokyo')", "").replace("(\\'Asia/Tokyo\\')", ""))
    expect(expected, "no rows to find")
    server.expect_rows(server.table, expected, "--where", where, "--timezone", "UTC")


CASES = [
    deleted_rows_on_request,
    virtual_columns_and_subcolumns,
    each_index_spares_the_damaged_rows,
    a_patch_outdates_an_index,
    a_new_type_outdates_an_index,
    nan_passes_a_negated_test,
]
BLIND = [keys_of_another_zone_rule_nothing_out]
