"""What parts inspect says of a table's state is what the engine says, and each remedy that it prints works."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable
from typing import Any

from fixtures import expect, expect_equal
from server import Server

TABLE = "CREATE TABLE t (k UInt32, ts DateTime, v UInt64) ENGINE = MergeTree PARTITION BY k % 3 ORDER BY k"
WIDE = "SETTINGS min_bytes_for_wide_part = 0"
IN_2096, IN_2020 = 4_000_000_000, 1_600_000_000
FILL = f"INSERT INTO t SELECT number, {IN_2096}, number FROM numbers(3000)"
DELETE = "DELETE FROM t WHERE k % 10 < 6 SETTINGS lightweight_deletes_sync = 2"


def run_in_shell(server: Server, command: str) -> None:
    """Run a printed command as it is."""
    env = {**os.environ, "TZ": "UTC", "PATH": f"{os.path.dirname(server.parts.command()[0])}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", command], env=env, capture_output=True, text=True, timeout=120)
    expect(done.returncode == 0, f"{command} exited {done.returncode}: {done.stderr}")


def state(server: Server, *flags: object) -> Any:
    (table,) = server.json("inspect", server.table, *flags)["tables"]
    return table


def rows_are_counted_as_the_engine_counts_them(server: Server) -> None:
    """One partition has wholly expired, one in part, and in one a rule with WHERE takes a few more."""
    when = f"if(number % 3 = 0 OR (number % 3 = 1 AND number < 1000), {IN_2020}, {IN_2096})"
    rules = "TTL ts + INTERVAL 1 DAY, toDateTime(v + 1) WHERE v % 100 = 8"
    settings = "SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1"
    patch = "DELETE FROM t WHERE k % 10 = 6 AND k % 3 = 2 SETTINGS lightweight_delete_mode = 'lightweight_update_force'"
    fill = f"INSERT INTO t SELECT number, {when}, number FROM numbers(3000)"
    with server.running(f"{TABLE} {rules} {settings}", "SYSTEM STOP TTL MERGES t", fill, DELETE, patch) as engine:
        visible, expired = map(int, engine.raw("SELECT count(), countIf(ts < now() OR v % 100 = 8) FROM t").split())
    found = state(server)
    counts = found["live_rows"], found["deleted_rows"], found["expired_rows"], found["expired_rows_is_estimate"]
    expect_equal("rows", counts, (visible - expired, 3000 - visible, expired, False))
    expect(0 < expired < visible < 1200, "the table has no rows of some kind")
    expect_equal("expired before any rule", state(server, "--now", 1)["expired_rows"], 0)


def a_large_table_gets_an_estimate(server: Server) -> None:
    fill = f"INSERT INTO t SELECT number, if(intHash32(number) % 4, {IN_2096}, {IN_2020}), 0 FROM numbers(60000)"
    with server.running(f"{TABLE} TTL ts SETTINGS index_granularity = 32", "SYSTEM STOP MERGES t", fill) as engine:
        expired = int(engine.raw("SELECT countIf(ts < now()) FROM t"))
    found = state(server)
    expect(found["expired_rows_is_estimate"], "every granule was read")
    expect(abs(found["expired_rows"] - expired) < expired / 10, f"{found['expired_rows']} for {expired} expired rows")


def keys_and_indexes(server: Server) -> None:
    indexes = "INDEX a v TYPE minmax, INDEX b s TYPE bloom_filter, INDEX c s TYPE text(tokenizer = splitByNonAlpha)"
    table = f"CREATE TABLE t (k UInt32, v UInt32, s String, {indexes}) ENGINE = MergeTree PARTITION BY v % 2"
    fill = "INSERT INTO t SELECT number, number, toString(number) FROM numbers(50000)"
    with server.running(f"{table} PRIMARY KEY k ORDER BY (k, s)", fill) as engine:
        keys = engine.raw("SELECT partition_key, sorting_key, primary_key FROM system.tables WHERE name = 't'")
        sizes = engine.raw("SELECT name, data_compressed_bytes + marks_bytes FROM system.data_skipping_indices")
    found = state(server)
    shown = [found[key] for key in ("partition_key", "sorting_key", "primary_key")]
    expect_equal("keys", shown, keys.decode().rstrip().split("\t"))
    shown = [f"{index['name']}\t{index['bytes_on_disk']}" for index in found["indexes"]]
    expect_equal("sizes", shown, sizes.decode().splitlines())


def remedied(way: str, kind: str, setup: list[str], says: str, gone: str = "0") -> Callable[[Server], None]:
    """After the remedy, nothing needs attention, and the engine has the same rows but those that are `gone`."""

    def case(server: Server) -> None:
        rows = server.sql(*setup, f"SELECT * FROM t WHERE NOT ({gone}) ORDER BY ALL")
        (concern,) = (each for each in state(server)["attention"] if each["kind"] == kind)
        expect(says in concern["message"], f"no {says!r} in {concern['message']!r}")
        expect(bool(rows) and bool(concern[way]), f"there are no rows, or no {way}")
        if way == "commands":
            for command in concern[way]:
                run_in_shell(server, command)
        else:
            server.sql("SET mutations_sync = 2", *concern[way])
        expect_equal("attention", state(server)["attention"], [])
        expect_equal("rows", server.sql("SELECT * FROM t ORDER BY ALL"), rows)

    case.__name__ = f"{kind}_by_{way}"
    return case


ADD_PROJECTION = "ALTER TABLE t ADD PROJECTION `by v` (SELECT * ORDER BY v)"
TINY_INSERTS = [f"INSERT INTO t VALUES ({3 * k}, {IN_2096}, 1)" for k in range(4)]
CROWDED = [f"{TABLE} SETTINGS parts_to_throw_insert = 8", *TINY_INSERTS, ADD_PROJECTION, *TINY_INSERTS]
HALF_EXPIRED = f"INSERT INTO t SELECT number, if(number % 3 = 1, {IN_2020}, {IN_2096}), 1 FROM numbers(300)"
# The kind, how it comes about, what the message says, and which rows the remedy removes.
TROUBLES = [
    ("too_many_parts", CROWDED, "rejected from 8 (parts_to_throw_insert). Inserts are tiny: 8 are single", "0"),
    ("deleted_rows", [TABLE, FILL, DELETE], "60%", "0"),
    ("expired_rows", [f"{TABLE} TTL ts", "SYSTEM STOP MERGES t", HALF_EXPIRED], "33%", "k % 3 = 1"),
    ("missing_projection", [TABLE, FILL, ADD_PROJECTION, TINY_INSERTS[0]], "missing from 3 of 4 parts", "0"),
    ("old_codec", [f"{TABLE} {WIDE}", FILL, "ALTER TABLE t MODIFY COLUMN v CODEC(Delta, LZ4)"], "Column v is", "0"),
]


def a_stuck_mutation(server: Server) -> None:
    stuck = "ALTER TABLE t UPDATE v = v + 1 WHERE 1"
    with server.running(TABLE, FILL, "SYSTEM STOP MERGES t", stuck) as engine:
        (concern,) = state(server)["attention"]
        expect_equal("commands beside a running server", concern["commands"], [])
        expect(engine.raw(concern["statements"][0]).split()[0].decode() in concern["message"], "another mutation")
    run_in_shell(server, state(server)["attention"][0]["commands"][0])
    expect_equal("attention", state(server)["attention"], [])
    expect_equal("rows", server.sql("SELECT count(), countIf(v = k + 1) FROM t"), b"3000\t3000\n")


def too_many_partitions(server: Server) -> None:
    table = "CREATE TABLE t (k UInt32) ENGINE = MergeTree PARTITION BY k ORDER BY k SETTINGS max_parts_in_total = 30"
    server.sql(table, "INSERT INTO t SELECT * FROM numbers(20)")
    expect_equal("attention", [each["kind"] for each in state(server)["attention"]], ["too_many_partitions"])


def only_a_changed_codec_is_old(server: Server) -> None:
    """Streams of sizes and NULLs get only part of a chain, and a column may have no stream of values at all."""
    types = ["UInt32", "Nullable(UInt32)", "Array(UInt32)", "Tuple(UInt32, UInt32)", "Map(UInt32, UInt32)"]
    values = "number, number, [number], (number, 1), map(number, 1)"
    for name, settings in (("t", WIDE), ("compact", "")):
        columns = [f"{group}{i} {each} CODEC(Delta(4), ZSTD)" for group in "abz" for i, each in enumerate(types)]
        table = f"CREATE TABLE {name} ({', '.join(columns)}, s LowCardinality(String) CODEC(LZ4HC))"
        listed = ", ".join(f"{group}{i}" for group in "ab" for i in range(len(types)))
        fill = f"INSERT INTO {name} ({listed}) SELECT {values}, {values} FROM numbers(100)"
        changes = [f"ALTER TABLE {name} MODIFY COLUMN b{i} CODEC(ZSTD)" for i in range(len(types))]
        server.sql(f"{table} ENGINE = MergeTree ORDER BY () {settings}", fill, *changes)
        (found,) = server.json("inspect", server.table.parent / name)["tables"]
        expect_equal(name, found["parts"][0]["old_codec_columns"], [f"b{i}" for i in range(len(types))])
        runs = [server.json("merge", server.table.parent / name, "--in-place")["parts"] for _ in range(2)]
        expect_equal("new parts in two runs", [len(parts) for parts in runs], [1, 0])


def what_no_logged_query_uses(server: Server) -> None:
    declared = (
        "INDEX i v TYPE minmax GRANULARITY 1, INDEX idle_i w TYPE minmax, PROJECTION p (SELECT w, count() GROUP BY w), "
        "PROJECTION idle_p (SELECT * ORDER BY w)"
    )
    table = f"CREATE TABLE t (k UInt32, v UInt32, w UInt32, {declared}) ENGINE = MergeTree ORDER BY k"
    queries = ["SELECT k FROM d.t WHERE v = 7", "SELECT w, count() FROM d.t GROUP BY w ORDER BY w", "SELECT 1"]
    with server.running(table, "INSERT INTO t SELECT number, number, number % 9 FROM numbers(50000)") as engine:
        before = [(engine.raw(query), engine.raw(f"EXPLAIN ESTIMATE {query}")) for query in queries]

    def attention(*more: str) -> list[Any]:
        log = server.home / "log.jsonl"
        log.write_text("".join(json.dumps({"type": "QueryFinish", "query": sql}) + "\n" for sql in (*queries, *more)))
        return list(state(server, "--query-log", log)["attention"])

    doubtful = attention("SELECT k FROM d.t WHERE w = 1 AND what is this")
    expect_equal("beside a query with no plan", [each["statements"] for each in doubtful], [[], []])
    drops = [sql for each in attention() for sql in each["statements"]]
    expect_equal("drops", drops, ["ALTER TABLE d.t DROP PROJECTION idle_p", "ALTER TABLE d.t DROP INDEX idle_i"])
    with server.running("SET alter_sync = 2", *drops) as engine:
        after = [(engine.raw(query), engine.raw(f"EXPLAIN ESTIMATE {query}")) for query in queries]
    expect_equal("rows and marks", after, before)


CASES = [
    what_no_logged_query_uses,
    rows_are_counted_as_the_engine_counts_them,
    a_large_table_gets_an_estimate,
    keys_and_indexes,
    a_stuck_mutation,
    too_many_partitions,
    only_a_changed_codec_is_old,
    remedied("statements", "missing_index", [TABLE, FILL, "ALTER TABLE t ADD INDEX i v TYPE minmax"], "3 of 3 parts"),
    *(remedied(way, *trouble) for trouble in TROUBLES for way in ("commands", "statements")),
]
