"""A --schema file that is not the table's: every command that relies on it refuses, or is right."""

from __future__ import annotations

import shutil
from pathlib import Path

from fixtures import expect, expect_equal
from server import ROWS, Server

TABLE = (
    "CREATE TABLE t (team UInt32, user UInt32, ms Int64, day Date DEFAULT '2026-01-01', INDEX i ms TYPE minmax) "
    "ENGINE = MergeTree PARTITION BY intDiv(team, 100) ORDER BY (team, user) TTL day + INTERVAL 50 YEAR "
    "SETTINGS index_granularity = 64"
)
INSERTS = [f"INSERT INTO t (team, user, ms) SELECT number % 50, number, number + {i} FROM numbers(900)" for i in (0, 1)]
OTHER_KEYS = [
    ("(team, user)", "(user, team)"),
    ("(team, user)", "(team DESC, user)"),
    ("(team, user)", "team"),
    ("intDiv(team, 100)", "team % 100"),
    ("intDiv(team, 100)", "intDiv(user, 10000)"),
    ("i ms TYPE", "i ms + 1000 TYPE"),
]


def given(server: Server, old: str = "", new: str = "", table: str = TABLE) -> tuple[str, Path]:
    expect(old in table, f"the table has no {old}")
    (file := server.home / "t.sql").write_text(table.replace(old, new))
    return "--schema", file


def copy_of(server: Server, name: str = "t") -> Path:
    """Out of sight of the server's metadata."""
    return Path(shutil.copytree(server.root / "data/d" / name, server.home / name))


def other_keys(server: Server) -> None:
    rows = server.sql(TABLE, *INSERTS, "SELECT * FROM t WHERE user = 7")
    (server.home / "q.sql").write_text("SELECT * FROM t WHERE user = 7")
    query = "--query-file", server.home / "q.sql"
    for path in (server.table, copy_of(server)):
        for old, new in OTHER_KEYS:
            schema = given(server, old, new)
            server.run("cat", path, *schema, "--where", "user = 7", exits=(4,))
            server.run("explain-projection", path, *schema, *query, exits=(4,))
            server.run("advise", path, *schema, *query, exits=(4,))
            server.run("check", path, *schema, exits=(4,))
            server.run("merge", path, *schema, "--output", server.out, exits=(4,))
            server.run("salvage", path / "0_1_1_0", *schema, "--output", server.out, exits=(4,))
        server.expect_rows(path, rows, *given(server), "--where", "user = 7")
        server.run("check", path, *given(server))
        server.run("merge", path, *given(server), "--dry-run")


def another_engine(server: Server) -> None:
    """No source repeats a key, so only the metadata or the parts' levels can tell."""
    server.sql(TABLE, *INSERTS)
    schema = given(server, "= MergeTree", "= ReplacingMergeTree")
    for path in (server.table, copy_of(server)):
        server.run("merge", path, *schema, "--output", server.out, exits=(4,))
    trusted = server.json("merge", server.table, *schema, "--output", server.out, "--trust-schema")
    expect_equal("rows", trusted["parts"][0]["rows"], 900)


def the_true_folding_engine(server: Server) -> None:
    table = TABLE.replace("= MergeTree", "= ReplacingMergeTree")
    rows = server.sql(table, *INSERTS, "SELECT * FROM t FINAL")
    server.run("merge", copy_of(server), *given(server, table=table), "--output", server.out)
    server.expect_rows(server.out, rows)
    server.run("diff", server.table, server.out, exits=(4,))
    server.run("diff", server.table, server.out, "--as-stored", exits=(1,))
    server.run("diff", server.table, server.out, *given(server, table=table))


def a_narrower_type(server: Server) -> None:
    table = TABLE.replace(", INDEX i ms TYPE minmax", "")
    rows = server.sql(table, *INSERTS, ROWS)
    copy = copy_of(server)
    for path in (server.table, copy):
        schema = given(server, "ms Int64", "ms UInt8", table)
        server.run("cat", path, *schema, exits=(4,))
        server.run("merge", path, *schema, "--output", server.out, exits=(4,))
    server.expect_rows(copy, rows, *given(server, "ms Int64", "ms Int16", table))


def a_missing_column(server: Server) -> None:
    table = "CREATE TABLE t (k UInt32, note String) ENGINE = MergeTree ORDER BY k"
    keys = server.sql(table, "INSERT INTO t VALUES (1, 'a'), (2, 'b')", "SELECT k FROM t")
    schema = given(server, ", note String", "", table)
    for path in (server.table, copy_of(server)):
        server.run("cat", path, *schema, exits=(4,))
        server.expect_rows(path, keys, *schema, "--columns", "k")
        server.run("merge", path, *schema, "--output", server.out, exits=(4,))


def a_shorter_ttl(server: Server) -> None:
    rows = server.sql(TABLE, *INSERTS, ROWS)
    expire = "--apply-ttl", "--now", "2040-01-01", "--output", server.out
    copy = copy_of(server)
    for path in (server.table, copy):
        server.run("merge", path, *given(server, "50 YEAR", "5 YEAR"), *expire, exits=(4,))
    server.run("merge", copy, *given(server), *expire)
    server.expect_rows(server.out, rows)


def diff_under_one_definition(server: Server) -> None:
    wide = "CREATE TABLE t (k UInt32, ms Int64) ENGINE = MergeTree ORDER BY k"
    slim = wide.replace(" t ", " slim ").replace("Int64", "UInt8")
    fill = "INSERT INTO t SELECT number, number FROM numbers(500)", "INSERT INTO slim SELECT * FROM t"
    server.sql(wide, slim, *fill)
    schema, new = given(server, table=slim), copy_of(server, "slim")
    beside_metadata = server.json("diff", server.table, new, *schema, exits=(1,))
    expect_equal("columns", beside_metadata["partitions"][0]["columns"], ["ms"])
    old = copy_of(server)
    server.run("diff", old, new, *schema, exits=(4,))
    server.run("diff", old, new, *given(server, ", ms Int64", "", wide), exits=(4,))
    server.run("diff", old, new, *given(server, table=wide), exits=(1,))


def another_storage_policy(server: Server) -> None:
    """The server's own definition says on which disks the parts lie."""
    server.add_cold_disk()
    moved = "ALTER TABLE t MOVE PART '0_1_1_0' TO DISK 'cold'"
    rows = server.sql(f"{TABLE}, storage_policy = 'tiered'", *INSERTS, moved, ROWS)
    server.expect_rows(server.table, rows, *given(server))


CASES = [
    other_keys,
    another_engine,
    the_true_folding_engine,
    a_narrower_type,
    a_missing_column,
    a_shorter_ttl,
    diff_under_one_definition,
    another_storage_policy,
]
