"""The corners of the Summing, Aggregating and Coalescing rules and of DEDUPLICATE, on tables of a few rows.

A table is written as its definition and its steps, with ' | ' between them. A step is an ALTER or the rows of a part.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compare import attach_to
from engine import Engine
from fixtures import expect, expect_equal
from server import Server

SUMMING = "ENGINE = SummingMergeTree ORDER BY id"
BY_ELEMENT = "SETTINGS allow_tuple_element_aggregation = 1"
TOTAL = "SimpleAggregateFunction(sum, Int64)"
ARRAYS = "Tuple(k Array(UInt8), v Array(UInt8))"
TREE = "(id UInt8, t Tuple(a Int8, b Tuple(c Int8, d Int8)))"
DOTTED = "`a.bMap.k` Array(UInt8), `a.bMap.v` Array(UInt8), `cMap.x.k` Array(UInt8), `cMap.y.v` Array(UInt8)"
UUIDS = "'00000000-0000-0001-0000-000000000002'", "'00000000-0000-0002-0000-000000000001'"
# A server's merge leaves a Nested member that no part stored as an empty array, whatever the length of the others.
SHOWN = "SELECT * EXCEPT 'aMap.w' FROM t SETTINGS max_threads = 1"

MAP_KEYS = [
    ("UUID", *UUIDS), ("LowCardinality(UUID)", *UUIDS), ("IPv6", "'1::2'", "'2::1'"),
    ("IPv4", "'1.0.0.2'", "'2.0.0.1'"), ("LowCardinality(String)", "'a'", "'b'"), ("Int256", "-1", "2"),
    ("Bool", "0", "1"),
    *((name, "1", "2") for name in (
        "DateTime64(3)", "Date32", "Time", "Time64(3)", "Decimal(9, 2)", "Float32", "LowCardinality(UInt8)",
        "Nullable(UInt8)", "Enum('b' = 1, 'a' = 2)", "IntervalDay")),
]  # fmt: skip
MAP_VALUES = [
    ("UInt8", "128 128"), ("Int8", "-128 -128"), ("Float32", "-0.0 -0.0"), ("Float32", "16777216 1 1"),
    ("BFloat16", "256 1 1"), ("Decimal(9, 0)", "999999999 999999999 999999999 999999999 294967300"),
    ("Nullable(UInt8)", "0 0"), ("Nullable(UInt8)", "128 128"), ("Nullable(UInt8)", "NULL 3"),
    ("Nullable(UInt8)", "3 NULL"), ("Nullable(UInt8)", "NULL NULL"), ("LowCardinality(UInt8)", "128 128"),
    ("Bool", "1 1"), ("UInt128", "1 2"), ("Int256", "1 -1"), ("Float64", "nan 1"), ("Time", "1 2"), ("Date", "1 2"),
    ("Int8", "5 -5 0"), ("Int8", "0 0"),
]  # fmt: skip

MAPS_BY_TYPE = [
    *(
        f"(id UInt8, aMap Nested(k {key}, n UInt8), bMap Nested(j UInt8, kID {key}, n UInt8)) {SUMMING}"
        f" | (1, [{b}, {a}], [1, 2], [1, 1], [{b}, {a}], [1, 2]) | (1, [{a}], [5], [1], [{a}], [5])"
        for key, a, b in MAP_KEYS
    ),
    *(
        f"(id UInt8, aMap Nested({keys}, n {value})) {SUMMING}"
        + "".join(f" | (1, {ones}, [{x}])" for x in terms.split())
        for keys, ones in (("k UInt8", "[1]"), ("k UInt8, kID UInt8", "[1], [1]"))
        for value, terms in MAP_VALUES
        if (keys, terms) != ("k UInt8, kID UInt8", "3 NULL")  # fails on a server
    ),
]

MAPS = f"""
(id UInt8, aMap Nested(k UInt8, n Float32, m UInt8)) {SUMMING} | (1, [1], [-0.0], [1]) | (1, [1], [-0.0], [1])
(id UInt8, aMap Nested(k UInt8, kID UInt8), n Int8) {SUMMING} | (1, [1], [2], 1) | (1, [1, 3], [2, 4], -1)
(id UInt8, aMap Nested(k UInt8, kID UInt8, v Int8), n Int8) {SUMMING} | (1, [1], [2], [1], 1), (2, [], [], [], 0), \
    (3, [1], [1], [1], 0) | (1, [1], [2], [-1], -1), (3, [1], [1], [1], 0)
(id UInt8, aMap Nested(k UInt8, v Int8), n Int8) ENGINE = SummingMergeTree(n) ORDER BY id \
    | (1, [1], [2], 1) | (1, [1], [2], -1)
(id UInt8, aMap Nested(k UInt8, v Int8)) ENGINE = SummingMergeTree ORDER BY (id, length(aMap.k)) \
    | (1, [1], [2]) | (1, [1], [2])
(id UInt8, aMap Nested(k UInt8, v Int8)) ENGINE = SummingMergeTree PARTITION BY length(aMap.k) ORDER BY id \
    | (1, [1], [2]) | (1, [1], [2])
(id UInt8, {DOTTED}) {SUMMING} | (1, [1], [2], [1], [2]) | (1, [1], [2], [1], [2])
"""

KEY_INPUTS = f"""
(id UInt8, n Nullable(Int8)) ENGINE = SummingMergeTree ORDER BY (id, n.null) | (1, 1) | (1, 2)
(id UInt8, n {TOTAL}) ENGINE = SummingMergeTree ORDER BY (id, n > 0) | (1, 1) | (1, 2)
(id UInt8, n {TOTAL}) ENGINE = CoalescingMergeTree PARTITION BY n > 0 ORDER BY id | (1, 1) | (1, 3) | (1, 2)
(id UInt8, n Int8) ENGINE = CoalescingMergeTree PARTITION BY n > 0 ORDER BY id | (1, 1) | (1, 3) | (1, 2)
(id UInt8, n Int8) ENGINE = CoalescingMergeTree ORDER BY (id, n > 0) | (1, 1) | (1, 3) | (1, 2)
(id UInt8, t Tuple(a UInt8, b UInt8)) ENGINE = CoalescingMergeTree ORDER BY (id, t.a) | (1, (1, 1)) | (1, (1, 2))
(id UInt8, t Tuple(a UInt8, b UInt8)) ENGINE = CoalescingMergeTree ORDER BY (id, t.1) | (1, (1, 1)) | (1, (1, 2))
(id UInt8, n {TOTAL}) ENGINE = AggregatingMergeTree ORDER BY (id, n > 0) | (1, 1) | (1, 2)
(id UInt8, n {TOTAL}) ENGINE = AggregatingMergeTree ORDER BY (id, n) | (1, 1) | (1, 1)
(id UInt8, at SimpleAggregateFunction(min, DateTime)) ENGINE = AggregatingMergeTree PARTITION BY toYYYYMM(at) \
    ORDER BY (id, toYear(at)) | (1, '2026-01-20 10:00:00') | (1, '2026-01-05 10:00:00')
"""

TYPES = f"""
(id UInt8, d Dynamic, v Variant(UInt8, String), j JSON, a Array(UInt8), t Tuple(Nullable(UInt8))) \
    ENGINE = CoalescingMergeTree ORDER BY id | (1, 1, 1, '{{"a":1}}', [1], (1)) | (1, NULL, NULL, '{{}}', [], (NULL))
(id UInt8, t Time, u IntervalDay, w Time64(3), n Int8) {SUMMING} | (1, 1, 1, 1, 1) | (1, 2, 2, 2, 1)
"""

ADDED_COLUMNS = f"""
(id UInt8, n Int8) {SUMMING} | (1, 1), (2, 1) | (1, -1) | ALTER TABLE t ADD COLUMN m SimpleAggregateFunction(max, UInt8)
(id UInt8, n Int8) {SUMMING} | (1, 1), (2, 1) | (1, -1) | ALTER TABLE t ADD COLUMN aMap Nested(k UInt8, v UInt8)
(id UInt8, s String) {SUMMING} | (1, 'a'), (2, 'b') | (1, 'c') | ALTER TABLE t ADD COLUMN n UInt8
(id UInt8, s String) {SUMMING} | (1, 'a'), (2, 'b') | (1, 'c') | ALTER TABLE t ADD COLUMN n Nullable(UInt8)
(id UInt8, aMap Nested(k UInt8, v Int8)) {SUMMING} | (1, [1], [1]) | (1, [1], [1]) \
    | ALTER TABLE t ADD COLUMN aMap.w Array(UInt8)
(id UInt8, aMap Nested(k UInt8, v Int8)) {SUMMING} | (1, [1], [1]) | (1, [1], [1]) \
    | ALTER TABLE t ADD COLUMN aMap.w Array(String)
(id UInt8, aMap Nested(k UInt8, v Int8)) {SUMMING} | (1, [2, 1], [0, 1]), (2, [1], [1]) | (2, [1], [1]) \
    | ALTER TABLE t ADD COLUMN aMap.wID Array(UInt8)
"""

TUPLE_ELEMENTS = f"""
(id UInt8, t Tuple(a Int8, b Tuple(c Int8, s String)), p Point, e Tuple()) {SUMMING} {BY_ELEMENT} \
    | (1, (1, (2, 'a')), (1, 1), ()), (2, (0, (0, 'a')), (0, 0), ()) | (1, (1, (2, 'b')), (1, 1), ())
{TREE} ENGINE = SummingMergeTree(t) ORDER BY (id, t.b.c) {BY_ELEMENT} | (1, (1, (2, 3))) | (1, (1, (2, 3)))
{TREE} ENGINE = SummingMergeTree ORDER BY (id, t.1) {BY_ELEMENT} | (1, (1, (2, 3))) | (1, (1, (2, 3)))
{TREE} ENGINE = SummingMergeTree PARTITION BY t.a ORDER BY id {BY_ELEMENT} | (1, (1, (2, 3))) | (1, (1, (2, 3)))
(id UInt8, t Tuple(a {TOTAL}, b {TOTAL})) ENGINE = AggregatingMergeTree ORDER BY (id, t.a) {BY_ELEMENT} \
    | (1, (1, 2)) | (1, (1, 2))
(id UInt8, t SimpleAggregateFunction(max, Tuple(Int8, Int8))) {SUMMING} {BY_ELEMENT} | (1, (1, 2)) | (1, (1, 3))
(id UInt8, tMap {ARRAYS}, u Tuple(xMap {ARRAYS}), wMap Tuple(y {ARRAYS})) {SUMMING} {BY_ELEMENT} \
    | (1, ([1], [1]), tuple(([1], [1])), tuple(([1], [1]))) | (1, ([1], [1]), tuple(([1], [1])), tuple(([1], [1])))
(id UInt8, tMap Tuple(k Array(UInt8), v Array(UInt8), z Int8), u Tuple(xMap Nested(k UInt8, v UInt8))) {SUMMING} \
    {BY_ELEMENT} | (1, ([1], [1], 1), tuple([(1, 1)])) | (1, ([1], [1], 1), tuple([(1, 1)]))
(id UInt8, tMap {ARRAYS}, aMap Nested(k UInt8, v UInt8), n Int8) ENGINE = SummingMergeTree(n) ORDER BY id {BY_ELEMENT} \
    | (1, ([1], [1]), [1], [1], 1) | (1, ([1], [1]), [1], [1], 1)
(id UInt8, tMap {ARRAYS}, n Int8) ENGINE = SummingMergeTree(tMap) ORDER BY id {BY_ELEMENT} \
    | (1, ([1], [1]), 1) | (1, ([1], [1]), 1)
(id UInt8, tMap {ARRAYS}) ENGINE = SummingMergeTree PARTITION BY length(tMap.1) ORDER BY id {BY_ELEMENT} \
    | (1, ([1], [1])) | (1, ([1], [1]))
(id UInt8, {DOTTED}) {SUMMING} {BY_ELEMENT} | (1, [1], [2], [1], [2]) | (1, [1], [2], [1], [2])
(id UInt8, t Tuple(a Nullable(Int8), b Nullable(Int8))) ENGINE = CoalescingMergeTree ORDER BY id {BY_ELEMENT} \
    | (1, (1, NULL)) | (1, (NULL, 2))
"""

DUPLICATES = """
(k UInt8, f Float64) ENGINE = MergeTree ORDER BY k | (1, 0.0), (2, nan), (2, nan) | (1, -0.0), (2, -nan)
(k UInt8, a Array(Float32), n Nullable(Float64), l LowCardinality(Float64)) ENGINE = MergeTree ORDER BY k \
    | (1, [0], 1, 1), (2, [], 0, 1), (3, [], 1, 0) | (1, [-0.0], 1, 1), (2, [], -0.0, 1), (3, [], 1, -0.0)
(f Float64, v UInt8) ENGINE = MergeTree ORDER BY f | (0.0, 1), (nan, 1) | (-0.0, 1), (-nan, 1)
(f Float64, v UInt8) ENGINE = MergeTree ORDER BY (v + 1, f) | (0.0, 1), (nan, 1) | (-0.0, 1), (-nan, 1)
(f Float64, v UInt8) ENGINE = MergeTree ORDER BY tuple() | (0.0, 1), (nan, 1) | (-0.0, 1), (-nan, 1), (0, 1)
(a UInt8, b UInt8) ENGINE = MergeTree ORDER BY (intDiv(a, 10), b) | (1, 1), (2, 1) | (1, 1), (1, 2)
"""

# A server writes these, and its index or partition then disagrees with the rows.
MOVED_KEYS = f"""
(id UInt8, n {TOTAL}) ENGINE = AggregatingMergeTree PARTITION BY n ORDER BY id | (1, 1) | (1, 1)
(id UInt8, n {TOTAL}) ENGINE = AggregatingMergeTree ORDER BY (id, n % 2) | (1, 1) | (1, 1)
"""


def build(server: Server, tables: str) -> Iterator[tuple[Engine, str, Path]]:
    settings = "optimize_on_insert = 0, async_insert = 0, allow_suspicious_low_cardinality_types = 1"
    with server.running(f"SET {settings}, allow_suspicious_primary_key = 1") as engine:
        for number, table in enumerate(filter(None, tables.split("\n"))):
            definition, *steps = " ".join(table.split()).split(" | ")
            engine.raw(f"CREATE TABLE t {definition}")
            for step in steps:
                engine.raw(step if step.startswith("ALTER") else f"INSERT INTO t VALUES {step}")
            yield engine, definition, server.out / str(number)
            engine.raw("DROP TABLE t SYNC")


def merges_alike(server: Server, tables: str, clause: str = "") -> None:
    flags = [f"--{clause.lower()}"] if clause else []
    for engine, definition, out in build(server, tables):
        server.run("merge", server.table, "--output", out, *flags)
        if "PARTITION BY" in definition:
            server.run("check", server.table)
        engine.raw(f"OPTIMIZE TABLE t FINAL {clause}")
        theirs = engine.raw(SHOWN)
        engine.raw("TRUNCATE TABLE t")
        attach_to(engine, "d", out.glob("*_*_*"))
        expect_equal(definition, engine.raw(SHOWN), theirs)


def summed_maps_by_type(server: Server) -> None:
    merges_alike(server, "\n".join(MAPS_BY_TYPE))


def summed_maps(server: Server) -> None:
    merges_alike(server, MAPS)


def columns_that_keys_read(server: Server) -> None:
    merges_alike(server, KEY_INPUTS)


def types_that_are_not_combined(server: Server) -> None:
    merges_alike(server, TYPES)


def columns_that_no_part_stores(server: Server) -> None:
    merges_alike(server, ADDED_COLUMNS)


def tuple_elements(server: Server) -> None:
    merges_alike(server, TUPLE_ELEMENTS)


def duplicate_floats(server: Server) -> None:
    merges_alike(server, DUPLICATES, "DEDUPLICATE")


def keys_that_combining_moves(server: Server) -> None:
    for _, definition, out in build(server, MOVED_KEYS):
        said = server.parts.run("merge", server.table, "--output", out, exits=(4,)).stderr
        expect(b"changes their key" in said and not list(out.glob("*_*_*")), f"{definition}: {said!r}")


CASES = [
    summed_maps_by_type, summed_maps, columns_that_keys_read, types_that_are_not_combined,
    columns_that_no_part_stores, tuple_elements, duplicate_floats, keys_that_combining_moves,
]  # fmt: skip
