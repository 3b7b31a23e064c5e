"""parts diff, on tables whose likeness follows from how they were filled."""

from __future__ import annotations

from typing import Any

from fixtures import expect, expect_equal
from server import COLUMNS, FILL, PLAIN, Server

BY_THOUSANDS = PLAIN.replace("v UInt32", "v UInt32, s String") + " PARTITION BY intDiv(k, 1000)"
ROWS = "INSERT INTO t SELECT number, number % 10, toString(number) FROM numbers(4000)"


def compare(server: Server, other: str, exit_code: int, *flags: object) -> dict[str, Any]:
    result = server.json("diff", server.table, server.root / "data/d" / other, *flags, exits=(exit_code,))
    return {partition["partition_id"]: partition for partition in result["partitions"]}


def findings(partitions: dict[str, Any]) -> dict[str, tuple[str, list[str]]]:
    return {name: (p["result"], p["columns"]) for name, p in partitions.items() if p["result"] != "same"}


def copy(name: str, select: str = "*", rest: str = "") -> tuple[str, str]:
    return f"CREATE TABLE {name} AS t", f"INSERT INTO {name} SELECT {select} FROM t {rest}"


def ignores_how_rows_are_split(server: Server) -> None:
    server.sql(PLAIN, *FILL, *copy("same"), *copy("other", "k, v + (k = 1234)"))
    expect_equal("rows", compare(server, "same", 0)["all"]["rows"], [3000, 3000])
    expect_equal("findings", findings(compare(server, "other", 1)), {"all": ("different", ["v"])})
    compare(server, "other", 0, "--columns", "k")


def names_partitions_and_columns(server: Server) -> None:
    """A changed value, two values that changed places, and a missing partition."""
    changed = "k, multiIf(k = 1001, 2, k = 1002, 1, v), if(k = 5, '', s)"
    server.sql(BY_THOUSANDS, ROWS, *copy("other", changed, "WHERE k < 3000"))
    expected = {"0": ("different", ["s"]), "1": ("different", ["v"]), "3": ("different", [])}
    expect_equal("findings", findings(compare(server, "other", 1)), expected)
    compare(server, "other", 0, "--partition", "2")


def counts_repeated_rows(server: Server) -> None:
    other = "CREATE TABLE other AS t", "INSERT INTO other VALUES (3, 3), (3, 3), (2, 2)"
    server.sql(PLAIN, "INSERT INTO t VALUES (1, 1), (1, 1), (2, 2)", *other)
    compare(server, "other", 1)


def sees_through_forms_and_keys(server: Server) -> None:
    other = "CREATE TABLE other (s LowCardinality(String), v UInt64, k UInt32) ENGINE = MergeTree ORDER BY s"
    server.sql(BY_THOUSANDS, ROWS, "DELETE FROM t WHERE v = 3", other, "INSERT INTO other SELECT s, v, k FROM t")
    expect_equal("rows", compare(server, "other", 0)["all"]["rows"], [3600, 3600])
    server.sql("ALTER TABLE other ADD COLUMN extra UInt8")
    expect_equal("findings", findings(compare(server, "other", 1)), {"all": ("different", ["extra"])})


def a_backup_and_its_table(server: Server) -> None:
    backup = server.home / "backup"
    server.sql(PLAIN, *FILL, f"BACKUP TABLE t TO File('{backup}')", "OPTIMIZE TABLE t FINAL")
    server.run("diff", server.table, backup)
    server.sql("INSERT INTO t VALUES (1, 1)")
    server.run("diff", server.table, backup, exits=(1,))


def replicas_that_have_merged_unevenly(server: Server) -> None:
    """With more parts than are merged at once."""
    table = f"CREATE TABLE t {COLUMNS} ENGINE = ReplacingMergeTree ORDER BY k"
    one_row_parts = "SET max_block_size = 1, min_insert_block_size_rows = 1, max_insert_threads = 1, max_threads = 1"
    rows = "INSERT INTO t SELECT number % 7, number FROM numbers(140)"
    oldest = copy("stale", "k, min(v)", "GROUP BY k")
    server.sql(table, one_row_parts, rows, *copy("merged", "*", "FINAL"), *oldest)
    expect_equal("rows", compare(server, "merged", 0)["all"]["rows"], [7, 7])
    expect_equal("rows", compare(server, "merged", 1, "--as-stored")["all"]["rows"], [140, 7])
    expect_equal("findings", findings(compare(server, "stale", 1)), {"all": ("different", ["v"])})


def float_sums_are_not_called_different(server: Server) -> None:
    table = "CREATE TABLE t (k UInt8, f Float64) ENGINE = SummingMergeTree ORDER BY k"
    orders = {"t": ("0.1", "0.2", "0.3"), "other": ("0.3", "0.2", "0.1")}
    inserts = [f"INSERT INTO {name} VALUES (1, {value})" for name, values in orders.items() for value in values]
    server.sql(table, "CREATE TABLE other AS t", *inserts)
    expect_equal("findings", findings(compare(server, "other", 4)), {"all": ("unknown", ["f"])})
    compare(server, "other", 0, "--as-stored")


def a_summed_map_that_wraps_to_zero(server: Server) -> None:
    """One merge leaves the entry with a zero, and the next removes it."""
    table = "CREATE TABLE t (k UInt8, n UInt8, hitsMap Nested(id UInt8, v UInt8)) ENGINE = SummingMergeTree ORDER BY k"
    rows = [f"INSERT INTO {name} VALUES (1, 1, [5], [128])" for name in ("t", "other")] * 2
    server.sql(table, "CREATE TABLE other AS t", *rows, "OPTIMIZE TABLE other FINAL")
    compare(server, "other", 0)


def states_of_the_same_rows(server: Server) -> None:
    table = "CREATE TABLE t (k UInt8, u AggregateFunction(uniqExact, UInt64)) ENGINE = AggregatingMergeTree ORDER BY k"
    states = "INSERT INTO {} SELECT 1, uniqExactState(number) FROM numbers({}, {})".format
    tables = table, "CREATE TABLE same AS t", "CREATE TABLE other AS t"
    server.sql(*tables, states("t", 300, 200), states("t", 0, 400), states("same", 0, 500), states("other", 1, 500))
    compare(server, "same", 0)
    expect_equal("findings", findings(compare(server, "other", 1)), {"all": ("different", ["u"])})


def damage_is_neither_same_nor_different(server: Server) -> None:
    server.sql(BY_THOUSANDS, ROWS, *copy("same"))
    with open(next(server.table.glob("2_*/data.bin")), "r+b") as file:
        file.write(b"spoilt")
    partitions = compare(server, "same", 3)
    expect_equal("findings", findings(partitions), {"2": ("unknown", [])})
    expect("data.bin" in partitions["2"]["reason"], "the file is not named")


def a_disk_out_of_reach(server: Server) -> None:
    server.add_cold_disk()
    move = "ALTER TABLE t MOVE PART 'all_2_2_0' TO DISK 'cold'"
    server.sql(f"{PLAIN} SETTINGS storage_policy = 'tiered'", *FILL, *copy("same"), move)
    compare(server, "same", 0)
    (server.home / "cold").rename(server.home / "unmounted")
    server.run("diff", server.table, server.root / "data/d/same", exits=(3, 4))


CASES = [
    ignores_how_rows_are_split,
    names_partitions_and_columns,
    counts_repeated_rows,
    sees_through_forms_and_keys,
    a_backup_and_its_table,
    replicas_that_have_merged_unevenly,
    float_sums_are_not_called_different,
    a_summed_map_that_wraps_to_zero,
    states_of_the_same_rows,
    damage_is_neither_same_nor_different,
    a_disk_out_of_reach,
]
