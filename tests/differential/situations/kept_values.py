"""A write loses or changes a value only where a flag names it."""

from __future__ import annotations

import re
import shlex
import shutil
import subprocess
import time

from fixtures import expect, expect_equal
from server import FILL, PLAIN, ROWS, Server


def advised_flags(server: Server, *command: object) -> list[str]:
    """The command is refused, and these are the flags that its message says to add."""
    done = subprocess.run(server.parts.command(*command), capture_output=True, text=True, timeout=120)
    advice = re.search(r"add (--.*)", done.stderr)
    expect(done.returncode == 4 and advice, f"exit {done.returncode}: {done.stderr}")
    return shlex.split(advice[1] if advice else "")


def rewrite_command(server: Server, name: str = "n") -> tuple[object, ...]:
    return "rewrite", server.table, "--to", server.root / f"metadata/d/{name}.sql", "--output", server.out / name


def attached(server: Server, name: str, query: str) -> bytes:
    for part in (server.out / name).glob("*_*_*"):
        shutil.move(part, server.root / "data/d" / name / "detached")
    return server.sql(f"ALTER TABLE {name} ATTACH PARTITION ALL", query)


def a_cancelled_rename(server: Server) -> None:
    cancelled = "SYSTEM STOP MERGES t", "ALTER TABLE t RENAME COLUMN v TO w", "KILL MUTATION WHERE table = 't'"
    rows = server.sql(PLAIN, *FILL, *cancelled, ROWS)
    server.run("salvage", server.table / "all_1_1_0", "--output", server.out, exits=(4,))
    flags = advised_flags(server, "merge", server.table, "--in-place")
    expect_equal("flags", flags, ["--drop-column", "v"])
    server.run("merge", server.table, "--output", server.out, *flags)
    server.expect_rows(server.out, rows, "--schema", server.root / "metadata/d/t.sql")
    server.sql("ALTER TABLE t ADD COLUMN v UInt32")
    server.run("merge", server.table, "--in-place")
    expect_equal("rows", server.sql("SELECT uniqExact(_part), sum(v) FROM t"), b"1\t21000\n")


def a_nested_that_is_stored_whole(server: Server) -> None:
    rest = "(k UInt32, n Nested(a UInt8, b String)) ENGINE = MergeTree ORDER BY k"
    whole = "SET flatten_nested = 0", f"CREATE TABLE old {rest}", "INSERT INTO old VALUES (1, [(1, 'x'), (2, 'y')])"
    server.sql(*whole, "SET flatten_nested = 1", f"CREATE TABLE t {rest}")
    shutil.copytree(server.root / "data/d/old/all_1_1_0", server.table / "detached/all_1_1_0")
    rows = server.sql("ALTER TABLE t ATTACH PART 'all_1_1_0'", "INSERT INTO t VALUES (2, [3], ['z'])", ROWS)
    expect(b"'y'" in rows, "the engine does not read the members")
    server.expect_rows(server.table, rows)
    server.run("check", server.table)
    server.run("merge", server.table, "--in-place")
    expect_equal("rows", server.sql(ROWS), rows)


# The old type and value, the new type, and whether the value fits it.
CONVERSIONS = [
    ("Int64", "4999", "UInt8", False),
    ("Int64", "200", "UInt8", True),
    ("Int64", "-1", "UInt64", False),
    ("UInt32", "4000000000", "Int32", False),
    ("UInt64", "9007199254740993", "Float64", False),
    ("Float64", "0.1", "Float32", False),
    ("Float64", "0.295", "Decimal(9, 2)", False),
    ("Float64", "0.5", "Decimal(9, 2)", True),
    ("Decimal(9, 2)", "0.29", "Float64", True),
    ("UInt8", "5", "Bool", False),
    ("DateTime64(3)", "'2026-01-01 00:00:00.5'", "DateTime", False),
    ("DateTime", "'2026-01-01 10:00:00'", "Date", False),
    ("DateTime", "'2026-01-01 10:00:00'", "DateTime64(3)", True),
    ("String", "'007'", "UInt8", False),
    ("String", "'x'", "Nullable(UInt8)", False),
    ("String", "'x'", "LowCardinality(Nullable(String))", True),
    ("String", "'x'", "Enum8('x' = 3)", True),
    ("Nullable(UInt8)", "NULL", "UInt8", False),
    ("Nullable(UInt8)", "3", "UInt16", True),
    ("Array(Int16)", "[1, 300]", "Array(Int8)", False),
    ("Map(String, Int16)", "{'a': 1}", "Map(String, Int8)", True),
    ("Tuple(a UInt8, b UInt8)", "(1, 2)", "Tuple(a UInt8, c UInt8)", False),
    ("Dynamic", "300", "UInt8", False),
]


def conversions_in_a_rewrite(server: Server) -> None:
    """A refused one takes the --set that its message gives, and is then ClickHouse's own."""

    def table(name: str, types: list[str]) -> str:
        columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(types))
        return f"CREATE TABLE {name} ({columns}) ENGINE = MergeTree ORDER BY tuple()"

    old, new = table("t", [case[0] for case in CONVERSIONS]), table("n", [case[2] for case in CONVERSIONS])
    insert = f"INSERT INTO t VALUES ({', '.join(case[1] for case in CONVERSIONS)})"
    theirs = server.sql(old, insert, new, "CREATE TABLE e AS n", "INSERT INTO e SELECT * FROM t", "SELECT * FROM e")
    flags: list[str] = []
    for i in (i for i, case in enumerate(CONVERSIONS) if not case[3]):
        flags += advised_flags(server, *rewrite_command(server), *flags)
        expect_equal("the refused column", flags[-1], f"c{i}=c{i}")
    server.run(*rewrite_command(server), *flags)
    expect_equal("rows", attached(server, "n", "SELECT * FROM n"), theirs)


def a_column_that_the_new_table_lacks(server: Server) -> None:
    renamed = PLAIN.replace(" t ", " renamed ").replace("v UInt32", "w UInt32")
    server.sql(PLAIN, *FILL, "CREATE TABLE n (k UInt32) ENGINE = MergeTree ORDER BY k", renamed)
    server.run(*rewrite_command(server), *advised_flags(server, *rewrite_command(server)))
    expect_equal("rows", attached(server, "n", "SELECT count() FROM n"), b"3000\n")
    server.run(*rewrite_command(server, "renamed"), exits=(4,))
    server.run(*rewrite_command(server, "renamed"), "--set", "w=v")
    expect_equal("values", attached(server, "renamed", "SELECT sum(w) FROM renamed"), b"21000\n")


def a_column_that_the_new_table_computes(server: Server) -> None:
    server.sql(PLAIN, *FILL, PLAIN.replace(" t ", " n ").replace("v UInt32", "v UInt64 MATERIALIZED 7 + (k = 1234)"))
    server.run(*rewrite_command(server)[:-1], server.home / "same", "--where", "k != 1234")
    server.run(*rewrite_command(server), *advised_flags(server, *rewrite_command(server)))
    expect_equal("values", attached(server, "n", "SELECT sum(v) FROM n"), b"21001\n")


def json_under_other_limits(server: Server) -> None:
    value = """'{"a":[{"b":', toString(n), ',"c":[{"d":2}]}],"m":[1,"x",{"z":1}],"id":3,"p', toString(n % 9)"""
    old = "CREATE TABLE t (k UInt32, j JSON(id UInt8)) ENGINE = MergeTree ORDER BY k"
    new = old.replace(" t ", " n ").replace("(id", "(max_dynamic_paths = 8, max_dynamic_types = 4, id")
    shown = "j, j.a[].b, j.a[].c[].d, JSONAllPathsWithTypes(j), length(JSONDynamicPaths(j)) <= 8"
    query = f"SELECT {shown} FROM {{}} ORDER BY k"
    insert = f"""INSERT INTO t SELECT number AS n, concat({value}, '":"v"}}') FROM numbers(50)"""
    theirs = server.sql(old, insert, new, "CREATE TABLE e AS n", "INSERT INTO e SELECT * FROM t", query.format("e"))
    server.run(*rewrite_command(server))
    expect_equal("rows", attached(server, "n", query.format("n")), theirs)


def a_ttl_that_has_changed(server: Server) -> None:
    """The ttl.txt files follow the old rule: too early for t and `never`, too late for `shorter`."""
    rules = {"t": "ts + INTERVAL 10 YEAR", "never": "toDateTime(k * 0)", "shorter": "ts + INTERVAL 1 HOUR"}
    setup = ["SET materialize_ttl_after_modify = 0"]
    for name, rule in rules.items():
        days = 100 if name == "shorter" else 1
        setup += [
            f"CREATE TABLE {name} (ts DateTime, k UInt32) ENGINE = MergeTree ORDER BY k TTL ts + INTERVAL {days} DAY",
            *[f"INSERT INTO {name} SELECT now(), number FROM numbers(100)"] * 2,
            f"ALTER TABLE {name} MODIFY TTL {rule}",
        ]
    server.sql(*setup)
    in_two_days = int(time.time()) + 2 * 86400
    parts = server.json("merge", server.root, "--in-place", "--apply-ttl", "--now", in_two_days)["parts"]
    expect_equal("rows", {part["table"]: part["rows"] for part in parts}, {"d.t": 200, "d.never": 200, "d.shorter": 0})
    late = "SELECT min(delete_ttl_info_min) > now() + INTERVAL 9 YEAR FROM system.parts WHERE table = 't' AND active"
    expect_equal("the new ttl.txt is of the new rule", server.sql(late), b"1\n")


def a_ttl_that_merges_states(server: Server) -> None:
    table = (
        "CREATE TABLE t (day Date, hour UInt8, total AggregateFunction(sum, UInt64), "
        "users AggregateFunction(uniq, UInt64), ms AggregateFunction(quantilesExact(0.5, 0.9), UInt64)) "
        "ENGINE = AggregatingMergeTree ORDER BY (day, hour) TTL day + INTERVAL 3 MONTH GROUP BY day SET "
        "total = sumMergeState(total), users = uniqMergeState(users), ms = quantilesExactMergeState(0.5, 0.9)(ms)"
    )
    states = "sumState(number), uniqState(intDiv(number, 7)), quantilesExactState(0.5, 0.9)(number)"
    keys = "toDate('2020-01-05') + number % 5, number % 24"
    insert = f"INSERT INTO t SELECT {keys}, {states} FROM numbers(999) GROUP BY 1, 2"
    query = "SELECT day, hour, * EXCEPT (day, hour) APPLY finalizeAggregation FROM t ORDER BY day"
    server.sql(table, "SYSTEM STOP MERGES t", insert, insert)
    server.run("merge", server.table, "--apply-ttl", "--output", server.out / "t")
    theirs = server.sql("OPTIMIZE TABLE t FINAL", query)
    server.sql("TRUNCATE TABLE t")
    expect_equal("rows", (attached(server, "t", query), theirs.count(b"\n")), (theirs, 5))


def cleanup_of_half_a_partition(server: Server) -> None:
    table = "CREATE TABLE t (k UInt32, v UInt32, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY k"
    server.sql(table, *(f"INSERT INTO t VALUES {row}" for row in ("(1, 1, 0)", "(1, 2, 1)", "(2, 1, 0)")))
    later = sorted(server.table.glob("all_*"))[1:]
    server.run("merge", *later, "--cleanup", "--in-place", exits=(4,))
    server.run("merge", server.table, "--cleanup", "--in-place")
    expect_equal("rows", server.sql(ROWS), b"2\t1\t0\n")


def a_dry_run_sees_a_missing_file(server: Server) -> None:
    server.sql(f"{PLAIN} SETTINGS min_bytes_for_wide_part = 0", *FILL, "CREATE TABLE n AS t")
    (server.table / "all_2_2_0/v.bin").unlink()
    server.run("merge", server.table, "--dry-run", exits=(3,))
    server.run(*rewrite_command(server), "--dry-run", exits=(3,))


def statistics_get_no_notice(server: Server) -> None:
    server.sql(PLAIN, *FILL[:2], "OPTIMIZE TABLE t FINAL", FILL[2])
    result = server.json("merge", server.table, "--output", server.out)
    expect(any(server.out.glob("*/statistics.packed")), "the part has no statistics")
    expect_equal("notices", result["notices"], [])


def a_table_converted_to_replicated(server: Server) -> None:
    """As ATTACH TABLE ... AS REPLICATED leaves it: the parts numbered from 0, and the old mutation's file in place."""
    cleared = "SET mutations_sync = 2, alter_sync = 2", "ALTER TABLE t CLEAR COLUMN v"
    rows = server.sql(PLAIN, FILL[0], *cleared, FILL[1], ROWS)
    shutil.rmtree(server.table / "all_1_1_0", ignore_errors=True)
    for number, part in enumerate(sorted(server.table.glob("all_*"))):
        part.rename(server.table / f"all_{number}_{number}_0")
    definition = server.root / "metadata/d/t.sql"
    definition.write_text(definition.read_text().replace("MergeTree", "ReplicatedMergeTree('/t', 'r')"))
    server.expect_rows(server.table, rows)
    server.run("merge", server.table, "--output", server.out)
    server.expect_rows(server.out, rows)


CASES = [
    a_cancelled_rename,
    a_nested_that_is_stored_whole,
    conversions_in_a_rewrite,
    a_column_that_the_new_table_lacks,
    a_column_that_the_new_table_computes,
    json_under_other_limits,
    a_ttl_that_has_changed,
    a_ttl_that_merges_states,
    cleanup_of_half_a_partition,
    a_dry_run_sees_a_missing_file,
    statistics_get_no_notice,
    a_table_converted_to_replicated,
]
