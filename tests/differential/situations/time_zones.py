"""No configuration names the server's zone. This machine's is used only where the parts confirm it, or nothing
depends on it."""

from __future__ import annotations

import shutil

from fixtures import expect_equal
from server import ROWS, Server

NEARBY = "Europe/Berlin"  # An hour from the engine, which is in UTC.
MIDNIGHT = 1772323200
SPREAD = [f"INSERT INTO t (ts) SELECT {MIDNIGHT} + (number * 2 + {i}) * 420 FROM numbers(500)" for i in (0, 1)]
DAY = "ALTER TABLE t ADD COLUMN day Date DEFAULT toDate(ts)"


def table(rest: str, elements: str = "") -> str:
    return f"CREATE TABLE t (ts DateTime{elements}) ENGINE = MergeTree {rest}"


def merges_only_when_told(server: Server, *setup: str, query: str = ROWS, flags: tuple[str, ...] = ()) -> None:
    rows = server.sql(*setup, query)
    server.run("merge", server.table, "--in-place", *flags, zone=NEARBY, exits=(4,))
    server.run("merge", server.table, "--in-place", *flags, "--timezone", "UTC", zone=NEARBY)
    expect_equal("rows", server.sql(query), rows)


def merges_unasked(server: Server, *setup: str, zone: str = "UTC") -> None:
    rows = server.sql(*setup, ROWS)
    server.run("merge", server.table, "--in-place", zone=zone)
    expect_equal("rows", server.sql(ROWS), rows)
    server.run("check", server.table, "--timezone", "UTC")


def a_default(server: Server) -> None:
    server.sql(table("ORDER BY ts"), *SPREAD, DAY, "ALTER TABLE t ADD COLUMN never DateTime DEFAULT toDateTime(0)")
    server.run("cat", server.table, zone=NEARBY, exits=(4,))
    server.run("cat", server.table, "--columns", "ts,never", zone=NEARBY)
    merges_only_when_told(server)


def a_default_beside_a_partition_that_shows_little(server: Server) -> None:
    inserts = (sql.replace(str(MIDNIGHT), str(MIDNIGHT + 9 * 86400)) for sql in SPREAD)
    merges_only_when_told(server, table("PARTITION BY toYYYYMM(ts) ORDER BY ts"), *inserts, DAY)


def a_key_whose_index_shows_little(server: Server) -> None:
    """The first and the last row of each source are of midday."""
    inserts = (f"INSERT INTO t SELECT {MIDNIGHT} + 43200 + number * 600 + {i} FROM numbers(145)" for i in (0, 1))
    query = "SELECT count() FROM t WHERE toDate(ts) = '2026-03-02'"
    merges_only_when_told(server, table("ORDER BY (toDate(ts), ts)"), *inserts, query=query)


def a_projection_that_is_built(server: Server) -> None:
    daily = "SELECT toDate(ts), count() {} GROUP BY toDate(ts)"
    added = f"ALTER TABLE t ADD PROJECTION p ({daily.format('')})"
    flags = "--setting", "materialize_projections_on_merge=1"
    server.sql(table("ORDER BY ts"), *SPREAD, added)
    server.run("materialize", server.table, "--projection", "p", "--in-place", zone=NEARBY, exits=(4,))
    merges_only_when_told(server, query=f"{daily.format('FROM t')} ORDER BY 1", flags=flags)


def a_ttl_that_is_measured(server: Server) -> None:
    later = "ALTER TABLE t MODIFY TTL toDate(ts) + INTERVAL 50 YEAR SETTINGS materialize_ttl_after_modify = 0"
    merges_only_when_told(server, table("ORDER BY ts"), *SPREAD, later)


def a_mutation(server: Server) -> None:
    server.sql(table("ORDER BY ts"), *SPREAD, "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE toHour(ts) = 3")
    server.run("merge", server.table, "--in-place", "--apply-mutations", zone=NEARBY, exits=(4,))
    server.run("merge", server.table, "--in-place", "--apply-mutations", "--timezone", "UTC", zone=NEARBY)
    expect_equal("hours", server.sql("SELECT uniqExact(toHour(ts)), countIf(toHour(ts) = 3) FROM t"), b"23\t0\n")


def a_rewrite_and_a_diff(server: Server) -> None:
    new = "CREATE TABLE n (ts DateTime, day Date) ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY ts"
    query = "SELECT count() FROM {} WHERE toYYYYMMDD(ts) = 20260301"
    count = server.sql(table("ORDER BY ts"), *SPREAD, new, query.format("t"))
    command = "rewrite", server.table, "--to", server.root / "metadata/d/n.sql", "--output", server.out
    server.run(*command, zone=NEARBY, exits=(4,))
    server.run(*command, "--set", "day=toDate(ts)", "--timezone", "UTC", zone=NEARBY)
    for part in server.out.glob("2026*"):
        shutil.move(part, server.root / "data/d/n/detached")
    expect_equal("rows of a day", server.sql(DAY, "ALTER TABLE n ATTACH PARTITION ALL", query.format("n")), count)
    server.run("diff", server.table, server.root / "data/d/n", zone=NEARBY, exits=(4,))
    server.run("diff", server.table, server.root / "data/d/n", "--timezone", "UTC", zone=NEARBY)


def what_a_merge_only_carries_over(server: Server) -> None:
    projection = ", PROJECTION p (SELECT toDate(ts), count() GROUP BY toDate(ts))"
    rest = "PARTITION BY toYYYYMM(ts) ORDER BY ts TTL toDate(ts) + INTERVAL 50 YEAR"
    merges_unasked(server, table(rest, projection), *SPREAD, zone=NEARBY)


def confirmed_by_the_primary_index(server: Server) -> None:
    merges_unasked(server, table("ORDER BY (toStartOfDay(ts), ts)"), *SPREAD, DAY)


def confirmed_by_the_ends_of_partitions(server: Server) -> None:
    merges_unasked(server, table("PARTITION BY toDate(ts) ORDER BY ts"), *SPREAD, DAY)


def confirmed_by_a_skip_index(server: Server) -> None:
    index = ", INDEX i toHour(ts) TYPE minmax GRANULARITY 1"
    merges_unasked(server, table("ORDER BY ts SETTINGS index_granularity = 4", index), *SPREAD)


BLIND = [
    a_default,
    a_default_beside_a_partition_that_shows_little,
    a_key_whose_index_shows_little,
    a_projection_that_is_built,
    a_ttl_that_is_measured,
    a_mutation,
    a_rewrite_and_a_diff,
    what_a_merge_only_carries_over,
    confirmed_by_the_primary_index,
    confirmed_by_the_ends_of_partitions,
    confirmed_by_a_skip_index,
]
