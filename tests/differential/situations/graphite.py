"""GraphiteMergeTree, rolled up by the rules in the server's configuration, against OPTIMIZE FINAL."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

import engine
from fixtures import expect, expect_equal
from server import Server

# Far from the ages at which a precision changes, so that the two merges need not run in the same second.
OLD, RECENT = "1700000000", "toUInt32(now()) - 200000"
STORED = "SELECT * FROM t ORDER BY _partition_id, _part_offset"


def rule(tag: str, regexp: str = "", function: str = "", kept: tuple[int, ...] = (), rule_type: str = "") -> str:
    """`kept` has the precision of recent points, and that of old ones."""
    fields = {"rule_type": rule_type, "regexp": regexp, "function": function}
    body = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items() if value)
    for age, precision in zip((0, 3000000), kept):
        body += f"<retention><age>{age}</age><precision>{precision}</precision></retention>"
    return f"<{tag}>{body}</{tag}>"


def rolls_up_alike(server: Server, *setup: str, flags: tuple[str, ...] = (), zone: str = "UTC") -> None:
    before = server.sql(*setup, "SELECT count() FROM t")
    server.run("merge", server.table, "--output", server.out, *flags)
    # The engine takes its zone from the environment of its process.
    merge = sys.executable, engine.__file__, "--path", server.root, "USE d", "OPTIMIZE TABLE t FINAL", STORED
    theirs = subprocess.run(merge, check=True, capture_output=True, env={**os.environ, "TZ": zone}).stdout
    expect(0 < theirs.count(b"\n") < int(before), "nothing was rolled up")
    expect_equal("rows", server.run("cat", server.out), theirs)
    server.run("check", server.out, "--schema", server.root / "metadata/d/t.sql")


def patterns_of_every_kind(server: Server) -> None:
    """In a zone of half hours, where long precisions count from the local midnight."""
    rules = (
        rule("pattern", "^whole", "sum", (60, 3600))
        + rule("pattern", "count$", "any")
        + rule("pattern", "^half", kept=(900, 7200))
        + rule("pattern", "spread", "stddevPop")
        + rule("pattern", "cpu;dc=a;az=[0-9]", "min", (30, 86400), "tag_list")
        + rule("pattern", "env=prod", "anyLast", (20, 1800), "tagged")
        + rule("pattern", "mem", "avg", (120, 600), "plain")
        + rule("default", function="max", kept=(10, 300))
    )
    server.configure(other=f"<rollup>{rules}</rollup>", zone="Asia/Kolkata")
    paths = ["whole.count", "half.count", "half.x", "x.count", "half.spread", "x", "mem", "mem?a=b"]
    paths += ["cpu?az=1&b=c&dc=a", "cpu?dc=a", "x?env=prod", "env=prod"]
    table = (
        "CREATE TABLE t (Path LowCardinality(String), Value Float64, Time UInt32, Timestamp UInt32, other UInt64) "
        "ENGINE = GraphiteMergeTree('rollup') ORDER BY (Path, Time)"
    )
    inserts = (
        f"INSERT INTO t SELECT {paths}[number % 12 + 1], intHash32(number + {i}) % 1000, "
        f"{start} + intDiv(number, 24) * 7, intHash32(number * {i + 2}) % 3, number FROM numbers(30000)"
        for start in (OLD, RECENT)
        for i in range(2)
    )
    delete = "DELETE FROM t WHERE other % 11 = 0 SETTINGS lightweight_deletes_sync = 2"
    rolls_up_alike(server, "SET optimize_on_insert = 0", table, *inserts, delete, zone="Asia/Kolkata")


def other_columns_and_a_ttl(server: Server) -> None:
    """No default, so half a rule rolls nothing up. One bucket spans several windows."""
    names = {"path": "metric", "time": "ts", "value": "v", "version": "updated"}
    columns = "".join(f"<{role}_column_name>{name}</{role}_column_name>" for role, name in names.items())
    rules = rule("pattern", "^m0", "sum", (60, 86400)) + rule("pattern", "^m1", kept=(60,))
    server.configure(other=f"<rollup>{columns}{rules}</rollup>")
    table = (
        "CREATE TABLE t (metric String, v Float64, ts DateTime, updated DateTime) ENGINE = GraphiteMergeTree('rollup') "
        "PARTITION BY toYYYYMM(ts) ORDER BY (metric, ts) TTL ts + INTERVAL 1 DAY WHERE metric = 'm2'"
    )
    many = f"INSERT INTO t SELECT 'm0', number, {OLD} + number, 1 FROM numbers(90000)"
    few = f"INSERT INTO t SELECT 'm' || toString(number % 3), 1, {OLD} + number % 50, number % 7 FROM numbers(600)"
    setup = "SET optimize_on_insert = 0", table, "SYSTEM STOP MERGES t", many, few
    rolls_up_alike(server, *setup, flags=("--apply-ttl",))


TABLE = (
    "CREATE TABLE t (Path String, Value Float64, Time UInt32, Timestamp UInt32) "
    "ENGINE = GraphiteMergeTree('rollup') ORDER BY (Path, Time)"
)
POINTS = f"INSERT INTO t SELECT 'a', number, {OLD} + number * 10, 1 FROM numbers(600)"


def a_lone_part_that_has_aged(server: Server) -> None:
    server.configure(other=f"<rollup>{rule('default', function='max', kept=(10,))}</rollup>")
    server.sql(TABLE, POINTS, "CREATE TABLE e AS t", "INSERT INTO e SELECT * FROM t")
    server.configure(other=f"<rollup>{rule('default', function='max', kept=(10, 600))}</rollup>")
    expect_equal("parts at the time", server.json("merge", server.table, "--in-place", "--now", OLD)["parts"], [])
    server.run("merge", server.table, "--in-place")
    expect_equal("parts of a second run", server.json("merge", server.table, "--in-place")["parts"], [])
    expect_equal("rows", server.sql(STORED), server.sql("OPTIMIZE TABLE e FINAL", "SELECT * FROM e"))


def as_the_target_of_a_rewrite(server: Server) -> None:
    server.configure(other=f"<rollup>{rule('default', function='sum', kept=(10, 600))}</rollup>")
    plain = TABLE.replace("GraphiteMergeTree('rollup')", "MergeTree")
    theirs = server.sql(plain, POINTS, TABLE.replace(" t ", " n "), "INSERT INTO n SELECT * FROM t", "SELECT * FROM n")
    server.run("rewrite", server.table, "--to", server.root / "metadata/d/n.sql", "--output", server.out)
    server.expect_rows(server.out, theirs)


def rules_out_of_sight(server: Server) -> None:
    server.configure(other=f"<rollup>{rule('default', function='max', kept=(10,))}</rollup>")
    rows = server.sql(TABLE, POINTS, POINTS, "SELECT DISTINCT * FROM t ORDER BY ALL")
    server.expect_rows(server.table, rows, "--final")
    config = shutil.move(server.root / "preprocessed_configs/config.xml", server.home)
    server.run("merge", server.table, "--output", server.out, exits=(4,))
    server.run("merge", server.table, "--output", server.out, "--config", config)
    server.expect_rows(server.out, rows)


CASES = [
    patterns_of_every_kind,
    other_columns_and_a_ttl,
    a_lone_part_that_has_aged,
    as_the_target_of_a_rewrite,
    rules_out_of_sight,
]
