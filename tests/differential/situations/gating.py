"""What a gate in CI rests on: a default server's plans, its verdict on migrations, remedies and snapshots."""

from __future__ import annotations

import ctypes
import json
import re
from pathlib import Path

from engine import EngineError
from fixtures import expect, expect_equal
from planner import engine_run
from server import Server
from situations.newer_servers import pack
from situations.planning import OLD_RULES, follow_advice, plan

MERGED = (
    "CREATE TABLE t (id UInt32, day UInt8, v UInt32, g UInt32, n Nullable(Int32), c UInt8, s String, "
    "INDEX of_v v TYPE minmax, INDEX of_g g TYPE minmax GRANULARITY 3, "
    "INDEX of_s s TYPE text(tokenizer = splitByNonAlpha), "
    "PROJECTION by_c (SELECT * ORDER BY c), PROJECTION rows INDEX n TYPE basic) "
    "ENGINE = MergeTree PARTITION BY day ORDER BY id SETTINGS index_granularity = 10, allow_nullable_key = 1",
    "INSERT INTO t SELECT number, intDiv(number, 1000), number * 7 % 1000 + intDiv(number, 1000) * 1000, number, "
    "if(number < 1000, NULL, number % 1000 * 3 % 200 + intDiv(number, 1000) * 200), number % 7, "
    "concat('secret ', toString(intDiv(number, 5))) FROM numbers(4000)",
    "OPTIMIZE TABLE t FINAL",
)
HIDDEN_BY_EXPLAIN = [
    "SELECT s FROM t WHERE g + 1 = 5 SETTINGS use_skip_indexes = 0",
    "SELECT s FROM t WHERE n < 300",
    "SELECT s FROM t WHERE g = 5 AND c = 5",
    "SELECT s FROM t WHERE g = 5 AND c = 5 SETTINGS max_rows_to_read = 100000",
    "SELECT s FROM t WHERE g = 5 AND c = 5 SETTINGS use_skip_indexes_on_data_read = 0",
    "SELECT s FROM t ORDER BY v DESC LIMIT 3",
    "SELECT s FROM t ORDER BY g LIMIT 3 OFFSET 2",
    "SELECT s FROM t ORDER BY g LIMIT 3 WITH TIES",
    "SELECT id FROM t WHERE hasToken(s, 'secret') AND c = 5",
    "SELECT id FROM t WHERE match(s, ' 7 ') AND c = 5",
]


def a_default_server_and_a_snapshot_give_our_plans(server: Server) -> None:
    with server.running(*MERGED) as engine:
        runs = {sql: engine_run(engine, sql) for sql in HIDDEN_BY_EXPLAIN}
    server.run("snapshot", server.root, "--output", whole := server.home / "whole", "--text-indexes")
    server.run("snapshot", server.root, "--output", usual := server.home / "usual")
    for sql, theirs in runs.items():
        for path in (server.table, whole, usual):
            ours = server.json("explain-projection", path, *OLD_RULES, "--query", sql)
            if path == usual and "hasToken" in sql:
                expect("--text-indexes" in "".join(ours["inexact"]), "the tokens are not said to be missing")
            elif path != usual or "match" not in sql:
                expect_equal(
                    sql, (ours["chosen"], ours["marks"], ours["inexact"]), (theirs["chosen"], theirs["marks"], [])
                )


def a_projection_picks_rows_as_an_index(server: Server) -> None:
    sql = "SELECT s FROM t WHERE n = 405 SETTINGS min_table_rows_to_use_projection_index = 0"
    with server.running(*MERGED, "SET use_query_condition_cache = 0") as engine:
        rows = json.loads(engine.text(sql, "JSON"))["statistics"]["rows_read"]
    ours = plan(server, sql, "--expect", "rows")
    expect_equal("rows", ours["marks_read"] * 10, rows)
    expect(ours["marks_read"] < ours["marks"], "the projection picks nothing")


def a_snapshot_is_small_and_holds_no_password(server: Server) -> None:
    server.sql(
        "CREATE TABLE t (id UInt64, at DateTime, note String, INDEX i at TYPE minmax) ENGINE = MergeTree ORDER BY id",
        "ALTER TABLE t ADD PROJECTION p (SELECT * ORDER BY note)",
        "INSERT INTO t SELECT number, number, hex(sipHash128(number)) FROM numbers(100000)",
        "OPTIMIZE TABLE t FINAL",
    )
    # Written as files, since a server would try to reach what they name.
    for name, definition in (
        ("far", "ATTACH TABLE far (id UInt64) ENGINE = MySQL('host:3306', 'd', 't', 'user', 'hunter2')"),
        (
            "v",
            "ATTACH VIEW v (id UInt64) AS SELECT id FROM remote('host', 'd', 't', 'user', 'hunter2') WHERE 'kept' = ''",
        ),
    ):
        (server.root / f"metadata/d/{name}.sql").write_text(definition)
    report = server.json("snapshot", server.root, "--output", file := server.home / "snapshot")
    expect(report["bytes"] < report["tables"][0]["bytes_on_disk"] / 100, f"it has {report['bytes']} bytes")
    # The contents start with the checksum and the header of their one compressed block.
    frame = file.read_bytes()[int.from_bytes(file.read_bytes()[-8:], "little") + 25 : -8]
    buffer = ctypes.create_string_buffer(1 << 20)
    ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        buffer, ctypes.c_size_t(len(buffer)), frame, ctypes.c_size_t(len(frame))
    )
    plain = buffer.raw
    expect(b"'kept'" in plain and b"hunter2" not in plain, "the password is there, or the view's filter is not")
    for part in server.table.glob("all_*"):
        pack(part)
    expect(server.json("snapshot", server.root, "--output", file)["bytes"] < 2 * report["bytes"], "it has packed rows")
    server.run("explain-projection", file, "--query", "SELECT id FROM d.t WHERE note = '8'", "--expect", "p")


def remedies_are_followed_to_their_end(server: Server) -> None:
    create = (
        "CREATE TABLE t (id UInt32, c UInt8, v UInt32, w UInt32, PROJECTION p (SELECT {})) "
        "ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 16"
    )
    fill = "INSERT INTO t SELECT number, number % 7, number % 500, number FROM numbers(4000)"
    for select, clause, sql, is_offered in (
        ("c", " ORDER BY c", "SELECT v, w FROM t WHERE c = 1", True),
        ("c", " ORDER BY c", "SELECT v FROM t WHERE c = 1 AND id = 8", False),
        ("c", " ORDER BY c", "SELECT v FROM t WHERE w = 8", False),
        ("c, count()", " GROUP BY c", "SELECT c, sum(w) FROM t WHERE v > 3 GROUP BY c", True),
        ("c, count()", " GROUP BY c", "SELECT c, count() FROM t WHERE id = 8 GROUP BY c", False),
    ):
        server.sql("DROP TABLE IF EXISTS t SYNC", create.format(select + clause), fill)
        remedy = plan(server, sql)["candidates"][0]["remedy"]
        expect_equal(f"a remedy for {sql}", remedy is not None, is_offered)
        for items, is_key in re.findall(r"add (.*?) to its SELECT list( and its GROUP BY)?", remedy or ""):
            select, clause = f"{select}, {items}", f"{clause}, {items}" if is_key else clause
        if remedy:
            with server.running("DROP TABLE t SYNC", create.format(select + clause), fill) as engine:
                expect_equal(remedy, engine_run(engine, sql)["chosen"], "p")


def advice_has_an_index_for_each_side_of_an_or(server: Server) -> None:
    server.sql(
        "CREATE TABLE t (id UInt32, a String, b String) ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 64",
        "INSERT INTO t SELECT number, toString(intHash32(number) % 5000), toString(intHash64(number) % 5000) "
        "FROM numbers(20000)",
    )
    expect(
        follow_advice(server, ["SELECT * FROM t WHERE a = '1717' OR b = '1717'"])[0] < 0.2, "the advice does not help"
    )


BASE = (
    "CREATE TABLE t (id UInt64, at DateTime, e Enum8('a' = 1), u UInt64, s String, n Nullable(UInt8), "
    "INDEX i s TYPE bloom_filter, PROJECTION p (SELECT u ORDER BY u)) ENGINE = MergeTree ORDER BY (id, at, e)"
)
KEYWORDS = (
    "from to end order group key index values table where as select case all distinct with limit format type".split()
)
MIGRATIONS = [
    "ALTER TABLE t DROP COLUMN u",
    "ALTER TABLE t DROP COLUMN s",
    "ALTER TABLE t DROP COLUMN n",
    "ALTER TABLE t DROP COLUMN at",
    "ALTER TABLE t RENAME COLUMN at TO b",
    "ALTER TABLE t RENAME COLUMN s TO b",
    "ALTER TABLE t RENAME COLUMN s TO n",
    "ALTER TABLE t MODIFY COLUMN id UInt32",
    "ALTER TABLE t MODIFY COLUMN e Enum8('a' = 1, 'b' = 2)",
    "ALTER TABLE t MODIFY COLUMN at DateTime CODEC(Delta, LZ4)",
    "ALTER TABLE t MODIFY ORDER BY (id, at, e, u)",
    "ALTER TABLE t ADD COLUMN b UInt8, MODIFY ORDER BY (id, at, e, b)",
    "ALTER TABLE t MODIFY ORDER BY u",
    "ALTER TABLE t ADD COLUMN b UInt65",
    "ALTER TABLE t ADD COLUMN b UInt8 DEFAULT nope",
    "ALTER TABLE t ADD COLUMN s String",
    "ALTER TABLE t ADD INDEX j nope TYPE minmax",
    "ALTER TABLE t ADD INDEX j u TYPE minmaxx",
    "ALTER TABLE t ADD INDEX j u TYPE tokenbf_v1(256, 2, 0)",
    "ALTER TABLE t ADD INDEX j u TYPE set",
    "ALTER TABLE t ADD PROJECTION q (SELECT nope ORDER BY u)",
    "ALTER TABLE t ADD PROJECTION q (SELECT u AS x, count() GROUP BY x)",
    "ALTER TABLE t MATERIALIZE PROJECTION q",
    "ALTER TABLE t MATERIALIZE PROJECTION p",
    "ALTER TABLE t MATERIALIZE INDEX j",
    "ALTER TABLE t MODIFY TTL nope + INTERVAL 1 DAY",
    "ALTER TABLE t MODIFY SETTING index_granularty = 1",
    "ALTER TABLE t MODIFY SETTING ttl_only_drop_parts = 1",
    "ALTER TABLE x DROP INDEX i",
    "DROP TABLE x",
    "DROP TABLE IF EXISTS x",
    "RENAME TABLE x TO y",
    BASE,
    BASE.replace("TABLE t", "TABLE IF NOT EXISTS t"),
    "CREATE TABLE x AS t",
    "CREATE TABLE x AS y",
    "CREATE TABLE x AS t ENGINE = ReplacingMergeTree ORDER BY id",
    "CREATE TABLE x (a UInt8) ENGINE = MergTree ORDER BY a",
    "CREATE TABLE x (a Nullable(UInt8)) ORDER BY a",
    "CREATE TABLE x (a Nullable(UInt8)) ORDER BY a SETTINGS allow_nullable_key = 1",
    "CREATE TABLE x (a UInt8, INDEX j a TYPE minmax) ENGINE = Memory",
    "CREATE TABLE x ORDER BY a AS SELECT u AS a FROM t",
    "CREATE TABLE x ORDER BY u AS SELECT s FROM t",
    "CREATE VIEW x AS SELECT nope FROM t",
    "CREATE VIEW x AS SELECT * FROM y",
    "CREATE VIEW x AS SELECT * FROM t WHERE u = {u:UInt64}",
    "CREATE VIEW x SQL SECURITY INVOKER AS SELECT u FROM t",
    "CREATE MATERIALIZED VIEW x ENGINE = AggregatingMergeTree ORDER BY u POPULATE "
    "AS SELECT u, uniqState(s) AS c FROM t GROUP BY u",
    "CREATE FUNCTION IF NOT EXISTS twice AS x -> 2 * x",
    "OPTIMIZE TABLE t",
    "CRATE TABLE x (a UInt8) ORDER BY a",
    *(
        f"CREATE TABLE x (a UInt8, `{word}` String, INDEX j {word} TYPE set(0)) ORDER BY (a, {word}, a + 1)"
        for word in KEYWORDS
    ),
]


def strict_fails_the_migrations_that_the_server_rejects(server: Server) -> None:
    wrong = []
    with server.running() as engine:
        for migration in MIGRATIONS:
            for sql in ("DROP TABLE IF EXISTS x SYNC", "DROP TABLE IF EXISTS t SYNC", BASE):
                engine.raw(sql)
            try:
                engine.raw(migration)
                is_rejected = False
            except EngineError:
                is_rejected = True
            (schema := server.home / "m.sql").write_text(f"{BASE};\n{migration}")
            gate = "explain-projection", "--schema", schema, "--strict", "--query", "SELECT id FROM t"
            lines = [fault["line"] for fault in server.json(*gate, exits=(0, 1))["migration_faults"]]
            # A server may take a keyword for a name in fewer places than we do.
            if set(lines) != ({2} if is_rejected else set()) and not (is_rejected and "`" in migration):
                wrong.append(f"{'rejected' if is_rejected else 'accepted'}: {migration}")
    expect(not wrong, "the server has " + "; ".join(wrong))


def the_defaults_of_earlier_versions_are_those_of_compatibility(server: Server) -> None:
    source = Path(__file__).parents[3] / "lib/query"
    modelled = set(re.findall(r'\{"(\w+)", &PlanSettings', (source / "plan_settings.cpp").read_text()))
    listed = re.findall(r'\{"(\w+)", \{(\d+), (\d+)\}', (source / "version.cpp").read_text())
    # It limits only the two top-k settings, which were off when it had another default.
    modelled.remove("query_plan_max_limit_for_top_k_optimization")
    values = f"SELECT name, value FROM system.settings WHERE name IN {sorted(modelled)}"
    with server.running() as engine:
        today = engine.rows(values)
        for version in [
            (year, month) for year in (24, 25, 26) for month in range(1, 13) if (24, 8) <= (year, month) <= (26, 7)
        ]:
            engine.raw("SET compatibility = '{}.{}'".format(*version))
            changed = {row["name"]: row["value"] for row in engine.rows(values) if row not in today}
            expect_equal(f"{version}", {name: "0" for name, y, m in listed if version < (int(y), int(m))}, changed)


CASES = [
    a_default_server_and_a_snapshot_give_our_plans, a_projection_picks_rows_as_an_index,
    a_snapshot_is_small_and_holds_no_password, remedies_are_followed_to_their_end,
    advice_has_an_index_for_each_side_of_an_or, strict_fails_the_migrations_that_the_server_rejects,
    the_defaults_of_earlier_versions_are_those_of_compatibility,
]  # fmt: skip
