"""parts rewrite: its parts are installed, and compared with those of INSERT SELECT and OPTIMIZE FINAL."""

from __future__ import annotations

import shutil
from typing import Any

from fixtures import expect, expect_equal
from server import COLUMNS, FILL, PATCHABLE, PLAIN, Server


def rewrite(server: Server, *flags: object, **options: Any) -> Any:
    target = "--to", server.root / "metadata/d/n.sql"
    return server.json("rewrite", server.table, *target, "--output", server.out, "--no-fsync", *flags, **options)


def refusal(server: Server, *flags: object) -> None:
    target = "--to", server.root / "metadata/d/n.sql"
    server.run("rewrite", server.table, *target, "--output", server.out, *flags, exits=(4,))
    expect(not list(server.out.glob("*")), "a refused run left files")


def install_and_compare(server: Server, result: Any, insert: str, shown: str = "*") -> None:
    """`insert` is what follows INSERT INTO and the table's name."""
    reference = "CREATE TABLE expected AS n", f"INSERT INTO expected {insert}", "OPTIMIZE TABLE expected FINAL"
    with server.running(*reference) as engine:
        expect(server.install(engine), "the install was refused")
        select = f"SELECT _partition_id, {shown} FROM {{}} ORDER BY ALL"
        ours, theirs = engine.raw(select.format("n")), engine.raw(select.format("expected"))
        expect(theirs, "no rows to compare")
        expect_equal("parts", engine.text("SELECT uniqExact(_part) FROM n"), str(len(result["parts"])))
        expect_equal("rows", ours, theirs)
    server.run("check", server.root / "data/d/n")


def under_new_keys(server: Server) -> None:
    old = "CREATE TABLE t (day Date, k UInt32, s String) ENGINE = MergeTree PARTITION BY day ORDER BY k"
    new = (
        "CREATE TABLE n (day Date, k UInt64, s LowCardinality(String), size UInt8 MATERIALIZED length(s), "
        "INDEX i k TYPE minmax, PROJECTION p (SELECT s, count() GROUP BY s)) "
        "ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY (s, k)"
    )
    rows = "SELECT toDate('2026-01-01') + number % 70, number, toString(number % 130) FROM numbers(50000)"
    server.sql(old, f"INSERT INTO t {rows}", new)
    result = rewrite(server, "--where", "k % 9 != 0")
    expect_equal("partitions", [part["partition_id"] for part in result["parts"]], ["202601", "202602", "202603"])
    install_and_compare(server, result, "SELECT * FROM t WHERE k % 9 != 0", "*, size")


def through_scratch_within_the_limit(server: Server) -> None:
    """100 MB of rows, whose equal keys lie in many runs, into one large partition and 300 small ones."""
    old = "CREATE TABLE t (k UInt32, v UInt32, s String) ENGINE = MergeTree ORDER BY v"
    new = "CREATE TABLE n AS t ENGINE = ReplacingMergeTree PARTITION BY if(k < 3000, k % 300, 300) ORDER BY k"
    rows = "INSERT INTO t SELECT intHash32(number) % 60000, number, repeat(hex(number), 80) FROM numbers(200000)"
    server.sql(old, rows, "OPTIMIZE TABLE t FINAL", new)
    result = rewrite(server, "--memory-limit", "48Mi")
    expect(result["peak_memory_bytes"] <= 48 << 20, f"took {result['peak_memory_bytes']} bytes")
    expect_equal("parts", len(result["parts"]), 301)
    latest = "SELECT k, max(v), argMax(s, v) FROM t GROUP BY k SETTINGS max_partitions_per_insert_block = 0"
    install_and_compare(server, result, latest, "k, v, cityHash64(s)")


def nulls_defaults_and_new_names(server: Server) -> None:
    old = "CREATE TABLE t (k UInt32, a Nullable(String), b Nullable(UInt8), was String) ENGINE = MergeTree ORDER BY k"
    new = (
        "CREATE TABLE n (later UInt64 DEFAULT a + b, k UInt32, a UInt16, b UInt8 DEFAULT k + 100, now String, "
        "blank Array(Date)) ENGINE = MergeTree ORDER BY later"
    )
    server.sql(old, "INSERT INTO t VALUES (1, '5', NULL, 'x'), (2, NULL, 3, 'y'), (3, 'five', 4, 'z')", new)
    result = rewrite(server, "--set", "now=upper(was)", "--set", "a=a", "--set", "b=b")
    install_and_compare(server, result, "(k, a, b, now) SELECT k, a, b, upper(was) FROM t")


def json_keeps_its_paths(server: Server) -> None:
    rows = """INSERT INTO t SELECT number, concat('{"n":', toString(number), '}') FROM numbers(100)"""
    new = "CREATE TABLE n (k UInt32, v JSON) ENGINE = MergeTree PARTITION BY k % 2 ORDER BY k"
    server.sql(PLAIN.replace("v UInt32", "v JSON"), rows, new)
    install_and_compare(server, rewrite(server), "SELECT * FROM t", "k, toString(v), JSONDynamicPaths(v)")


def keeps_what_cannot_be_computed_again(server: Server) -> None:
    columns = "(k UInt32, raw String EPHEMERAL, size UInt8 MATERIALIZED length(raw), r UInt64 MATERIALIZED rand64())"
    keys = {"t": "k", "n": "size"}
    tables = (f"CREATE TABLE {name} {columns} ENGINE = MergeTree ORDER BY {key}" for name, key in keys.items())
    server.sql(*tables, "INSERT INTO t (k, raw) VALUES (1, 'abc'), (2, 'a')")
    copied = "(k, size, r) SELECT k, size, r FROM t SETTINGS insert_allow_materialized_columns = 1"
    install_and_compare(server, rewrite(server), copied, "k, size, r")


def with_patches_and_deletes(server: Server) -> None:
    changes = "UPDATE t SET v = k % 5 WHERE k > 1500", "DELETE FROM t WHERE k % 7 = 0"
    server.sql(PATCHABLE, *FILL, *changes, f"CREATE TABLE n {COLUMNS} ENGINE = SummingMergeTree ORDER BY v")
    install_and_compare(server, rewrite(server), "SELECT * FROM t")


def a_pending_mutation_is_not_lost(server: Server) -> None:
    server.sql(PLAIN, *FILL, "CREATE TABLE n AS t", "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE k > 10")
    refusal(server)
    install_and_compare(server, rewrite(server, "--apply-mutations"), "SELECT * FROM t WHERE k <= 10")


def rows_that_the_new_table_rejects(server: Server) -> None:
    new = "CREATE TABLE n (k UInt32, v UInt32, CONSTRAINT small CHECK v < 100) ENGINE = MergeTree ORDER BY k"
    server.sql(PLAIN.replace("v UInt32", "v String"), "INSERT INTO t VALUES (1, '11'), (2, '4-5'), (3, '500')", new)
    refusal(server, "--where", "k != 3")
    refusal(server, "--where", "k != 2")
    install_and_compare(server, rewrite(server, "--where", "k = 1"), "SELECT * FROM t WHERE k = 1")


def no_row_is_added_twice(server: Server) -> None:
    """Neither by the same parts again, nor by a second rewrite of a table that has grown."""
    server.sql(PLAIN, *FILL, "CREATE TABLE n AS t")
    install_and_compare(server, rewrite(server), "SELECT * FROM t")
    for flags in ((), ("--clean",), ()):
        server.run("install", server.out, *flags)
    shutil.rmtree(server.out)
    server.sql(FILL[0])
    rewrite(server)
    server.run("install", server.out, exits=(4,))
    expect_equal("rows", server.sql("SELECT count() FROM n"), b"3000\n")


CASES = [
    under_new_keys,
    through_scratch_within_the_limit,
    nulls_defaults_and_new_names,
    json_keeps_its_paths,
    keeps_what_cannot_be_computed_again,
    with_patches_and_deletes,
    a_pending_mutation_is_not_lost,
    rows_that_the_new_table_rejects,
    no_row_is_added_twice,
]
