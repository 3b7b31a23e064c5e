"""Planning with what users have at hand, and advice judged by running it on a server with default settings."""

from __future__ import annotations

import json
from typing import Any

from fixtures import expect, expect_equal
from planner import engine_plan
from server import Server

TABLE = (
    "CREATE TABLE t (id UInt32, at DateTime64(3), shop UInt8, ticket UInt64, note String{}) ENGINE = MergeTree "
    "ORDER BY id SETTINGS index_granularity = 64"
)
FILL = (
    "INSERT INTO t (id, at, shop, ticket, note) SELECT number, toDateTime64('2025-01-01 00:00:00', 3) + number * 7, "
    "cityHash64(number) % 3, number * 7, if(number % 2000 = 0, 'x', '') FROM numbers(32000)"
)
LOOKUP = "SELECT note FROM t WHERE ticket = 7007"
OLD_RULES = "--clickhouse-version", "26.7"


def rows_read(server: Server, queries: list[str]) -> list[int]:
    with server.running("SET use_query_condition_cache = 0") as engine:
        return [json.loads(engine.text(sql, "JSON"))["statistics"]["rows_read"] for sql in queries]


def follow_advice(server: Server, queries: list[str], *flags: object) -> list[float]:
    """The share of its rows that each query reads once the printed script has run."""
    (file := server.home / "queries.sql").write_text(";\n".join(queries))
    before = rows_read(server, queries)
    source = () if "--query-log" in flags else ("--query-file", file)
    script = server.run("advise", server.table, *OLD_RULES, *source, *flags).decode()
    if any(line.strip() and not line.startswith("--") for line in script.splitlines()):
        server.sql("SET alter_sync = 2, mutations_sync = 2", script)
    return [after / was for after, was in zip(rows_read(server, queries), before)]


def plan(server: Server, sql: str, *flags: object) -> Any:
    return server.json("explain-projection", server.table, *OLD_RULES, "--query", sql, *flags)


def expect_plan(ours: Any, theirs: dict[str, Any]) -> None:
    expect_equal("plan", (ours["chosen"], ours["marks"], ours["exact"]), (theirs["chosen"], theirs["marks"], True))


def advice_keeps_time_buckets_and_lambdas(server: Server) -> None:
    server.sql(TABLE.format(", tags Array(UInt8) DEFAULT [id % 2, 7]"), FILL)
    queries = [
        "SELECT toStartOfInterval(at, INTERVAL 1 HOUR) AS h, count() FROM t GROUP BY h",
        "SELECT arrayExists(x -> x = shop, tags) AS own, max(ticket) FROM t GROUP BY own",
    ]
    expect(max(shares := follow_advice(server, queries)) < 0.05, f"the queries read {shares} times their rows")


def advice_harms_no_query(server: Server) -> None:
    """A default server applies skip indexes only after it has chosen a projection."""
    more = ", price UInt32 DEFAULT id % 90, INDEX i ticket TYPE bloom_filter(0.001) GRANULARITY 1"
    server.sql(TABLE.format(more), FILL)
    queries = [
        "SELECT ticket, price FROM t WHERE shop = 1 AND price < 80",
        "SELECT price FROM t WHERE shop = 1 AND ticket = 7007",
    ]
    expect(max(shares := follow_advice(server, queries)) <= 1.1, f"the queries read {shares} times their rows")


def advice_runs_on_a_replacing_table(server: Server) -> None:
    server.sql(TABLE.format("").replace("= MergeTree", "= ReplacingMergeTree"), FILL)
    expect(follow_advice(server, [LOOKUP], "--max-indexes", 0)[0] < 0.2, "the advice does not help")


def advice_offers_no_roll_up_of_every_row(server: Server) -> None:
    server.sql(TABLE.format(""), FILL)
    (file := server.home / "queries.sql").write_text("SELECT ticket, uniq(note) FROM t GROUP BY ticket")
    expect_equal("statements", server.json("advise", server.table, "--query-file", file)["statements"], [])


def advice_from_a_query_log(server: Server) -> None:
    """The log is a table of the same server, and then that table's rows in each format."""
    server.sql(
        TABLE.format(""),
        FILL,
        "CREATE TABLE log (type Enum8('QueryStart' = 1, 'QueryFinish' = 2), current_database LowCardinality(String), "
        "query String, Settings Map(LowCardinality(String), String)) ENGINE = MergeTree ORDER BY tuple()",
        "INSERT INTO log SELECT 1 + number % 2, 'd', if(number < 6, ['SHOW TABLES', 'SELECT x FROM elsewhere']"
        "[1 + intDiv(number, 4)], 'SELECT \"note\",\\n\\tid FROM t WHERE ticket = ' || toString(number)), "
        "map('log_comment', toString(number)) FROM numbers(206)",
    )
    logs = [server.root / "data/d/log"]
    with server.running() as engine:
        for name, file in (("JSONEachRow", "log"), ("TSVWithNames", "log.tsv"), ("CSVWithNames", "log.csv")):
            logs.append(server.home / file)
            logs[-1].write_bytes(engine.raw("SELECT * FROM log", name))
    for log in logs:
        advice = server.json("advise", server.table, "--query-log", log)
        counts = [[entry["count"] for entry in advice[kind]] for kind in ("queries", "skipped")]
        expect_equal(f"counts of {log.name}", counts, [[100], [2, 1]])
    expect(follow_advice(server, [LOOKUP], "--query-log", logs[1])[0] < 0.2, "the advice does not help")


def parameters_and_the_clock(server: Server) -> None:
    more = ", PROJECTION p (SELECT * ORDER BY ticket), INDEX i at TYPE minmax"
    with server.running(TABLE.format(more), FILL) as engine:
        listed = engine_plan(engine, "SELECT note FROM t WHERE ticket IN [7, 70000]")
        recent = engine_plan(engine, "SELECT note FROM t WHERE at > toDateTime('2025-01-03 00:00:00') - 3600")
    template = "SELECT note FROM {table:Identifier} WHERE ticket IN {wanted:Array(UInt64)}"
    expect_plan(plan(server, template, "--param", "wanted=[7,70000]", "--param", "table=t"), listed)
    expect_plan(plan(server, "SELECT note FROM t WHERE at > now() - 3600", "--now", "2025-01-03 00:00:00"), recent)


def what_if_a_skip_index_or_another_key(server: Server) -> None:
    index, by_shop = "INDEX i ticket TYPE minmax GRANULARITY 2", "SELECT note FROM t WHERE shop = 1 AND ticket < 9000"
    server.sql(TABLE.format(""), FILL)
    indexed = plan(server, LOOKUP, "--what-if", index)
    reordered = plan(server, by_shop, "--what-if", "ORDER BY (shop, ticket)")
    with server.running("SET mutations_sync = 2", f"ALTER TABLE t ADD {index}") as engine:
        engine.raw("ALTER TABLE t MATERIALIZE INDEX i")
        expect_plan(indexed, engine_plan(engine, LOOKUP))
        for sql in ("DROP TABLE t SYNC", TABLE.format("").replace("BY id", "BY (shop, ticket)"), FILL):
            engine.raw(sql)
        expect_plan(reordered, engine_plan(engine, by_shop))


def plan_for_another_table(server: Server) -> None:
    other = "CREATE TABLE other ENGINE = MergeTree ORDER BY ticket SETTINGS index_granularity = 64 AS SELECT * FROM t"
    with server.running(TABLE.format(""), FILL, other) as engine:
        theirs = engine_plan(engine, sql := LOOKUP.replace("FROM t", "FROM other"), "other")
    expect_plan(ours := plan(server, sql), theirs)
    expect_equal("table", ours["table"], "d.other")


def late_column_stays_covered(server: Server) -> None:
    """Under the default rules too."""
    server.sql(TABLE.format(", PROJECTION p (SELECT * ORDER BY ticket)"), FILL, "ALTER TABLE t ADD COLUMN late UInt8")
    server.run("explain-projection", server.table, "--query", LOOKUP.replace("note", "late"), "--expect", "p")


CASES = [
    advice_keeps_time_buckets_and_lambdas, advice_harms_no_query, advice_runs_on_a_replacing_table,
    advice_offers_no_roll_up_of_every_row, advice_from_a_query_log, parameters_and_the_clock,
    what_if_a_skip_index_or_another_key, plan_for_another_table, late_column_stays_covered,
]  # fmt: skip
