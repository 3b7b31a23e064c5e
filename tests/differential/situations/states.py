"""Aggregate states whose merge has its own rules, held against the engine one function at a time."""

from __future__ import annotations

from compare import attach
from engine import Engine
from fixtures import expect, expect_equal
from server import Server

# Groups of a few rows up to thousands, in which many values are equally frequent.
ROWS = """
    SELECT number AS id, toUInt8(log2(1 + intHash32(id) % 4000)) AS k, toUInt32(intHash64(id) % 700) AS n,
        toUInt8(n % 9) AS few, concat('page ', toString(n)) AS s, nullIf(few, 3) AS gap, n / 4 AS f,
        toDateTime(1700000000 + id) AS at
    FROM numbers({first}, 6000)"""
COMBINED = [
    "topK{}(few)", "topK{}(3)(n)", "topK{}(50)(s)", "topK{}(250)(n)", "topK{}(2, 5, 'counts')(toString(n))",
    "topK{}(4)(gap)", "topK{}(4)((few, toString(few)))", "topK{}(5)(toInt128(n))", "topK{}(5)(f)",
    "topKWeighted{}(5)(s, few)", "approx_top_k{}(4, 20)(n)", "approx_top_sum{}(4)(s, n)",
    "groupConcat{}(s)", "groupConcat{}(', ', 7)(n)", "groupConcat{}('|')(gap)",
    "anyHeavy{}(few)", "anyHeavy{}(s)", "argAndMax{}(s, id)", "argAndMin{}(gap, id)",
    "sumArgMax{}(n, few)", "avgArgMin{}(n, s)", "maxArgMax{}(gap, few)", "countArgMin{}(gap)",
    "retention{}(n = 1, n = 2, few = 1)", "retention{}(gap = 1, n = 2)",
    "windowFunnel{}(30)(at, few = 1, few = 2, n < 99)", "windowFunnel{}(30, 'strict_order')(id, few = 1, gap = 2)",
    "sequenceMatch{}('(?1)(?t<3)(?2)')(at, few = 1, few = 2)", "sequenceCount{}('(?1).*(?2)')(id, gap = 1, n < 9)",
    "deltaSumTimestamp{}(n, at)", "deltaSumTimestamp{}(f, id)", "deltaSumTimestamp{}(toUInt32(gap), id)",
    "approx_top_sum{}(2)(gap, n)", "anyHeavy{}(gap)", "groupArrayArgMax{}(gap, few)", "uniqArgMin{}(n, gap)",
    "argMax{}([n], nullIf(id, 3))", "argMinOrNull{}(gap, id)", "sumMapArgMax{}([few], [n], gap)",
    "argMaxIf{}([n], nullIf(id, 3), few = 1)",
]  # fmt: skip
CARRIED = [
    "deltaSum{}(n)", "entropy{}(few)", "entropy{}(s)", "entropy{}(gap)", "exponentialMovingAverage{}(5)(f, id)",
    "histogram{}(4)(f)", "histogram{}(4)(gap)", "intervalLengthSum{}(n, toUInt32(n + 2))", "quantileGK{}(20, 0.5)(n)",
    "quantileDeterministic{}(0.5)(few, id)", "quantilesDeterministic{}(0.5)(f, id)", "simpleLinearRegression{}(n, f)",
    "simpleLinearRegression{}(gap, f)", "timeSeriesLastTwoSamples{}(toDateTime64(at, 3), f)",
    "timeSeriesLastTwoSamples{}(toDateTime64(at, 3), toFloat64(gap))", "quantilesGK{}(20, 0.5)(gap)", "deltaSum{}(gap)",
    "quantilesDeterministic{}(0.5)(gap, id)", "intervalLengthSum{}(gap, few)", "exponentialMovingAverage{}(5)(gap, id)",
]  # fmt: skip
SETTINGS = "SET max_threads = 1, allow_experimental_time_series_aggregate_functions = 1"


def fill_with_states(engine: Engine, calls: list[str], kind: str) -> None:
    states = ", ".join(f"{call.format('State')} AS c{i}" for i, call in enumerate(calls))
    select = [f"SELECT k, {states} FROM ({ROWS.format(first=first)}) GROUP BY k" for first in (6000, 0, 12000)]
    engine.raw(f"CREATE TABLE t ENGINE = {kind} ORDER BY k AS {select[0]}")
    for rows in select[1:]:
        engine.raw(f"INSERT INTO t {rows}")


def merge_and_compare(server: Server, engine: Engine, source: str, calls: list[str]) -> None:
    server.run("check", server.table)
    server.run("merge", server.table, "--output", server.out)
    engine.raw("OPTIMIZE TABLE t FINAL")
    attach(engine, server.out.glob("*_*_*"))
    columns = [column["name"] for column in engine.rows(f"DESCRIBE {source.format('d')}")][1:]
    expect_equal("columns", len(columns), len(calls))
    wrong = []
    for call, column in zip(calls, columns):
        name = column.replace("\\", "\\\\")
        ours, theirs = (engine.raw(f"SELECT k, finalizeAggregation(`{name}`) FROM {source.format(db)}") for db in "od")
        wrong += [call] if ours != theirs else []
    expect(not wrong, f"results differ for {wrong}")


def states_are_combined(server: Server) -> None:
    with server.running(SETTINGS) as engine:
        fill_with_states(engine, COMBINED, "AggregatingMergeTree")
        merge_and_compare(server, engine, "{}.t", COMBINED)


def states_are_built_from_rows(server: Server) -> None:
    projection = f"SELECT k, {', '.join(call.format('') for call in COMBINED)} GROUP BY k"
    with server.running(SETTINGS) as engine:
        engine.raw(
            "CREATE TABLE t ENGINE = ReplacingMergeTree ORDER BY id "
            f"SETTINGS deduplicate_merge_projection_mode = 'rebuild' EMPTY AS {ROWS.format(first=0)}"
        )
        engine.raw(f"ALTER TABLE t ADD PROJECTION p ({projection})")
        for first in (0, 1000):
            engine.raw(f"INSERT INTO t {ROWS.format(first=first)}")
        merge_and_compare(server, engine, "mergeTreeProjection({}, t, p)", COMBINED)


def states_are_carried(server: Server) -> None:
    with server.running(SETTINGS) as engine:
        fill_with_states(engine, CARRIED, "MergeTree")
        merge_and_compare(server, engine, "{}.t", CARRIED)


def carried_states_are_not_combined(server: Server) -> None:
    with server.running(SETTINGS) as engine:
        fill_with_states(engine, CARRIED[:1], "AggregatingMergeTree")
    said = server.parts.run("merge", server.table, "--output", server.out, exits=(4,)).stderr
    expect(b"states of deltaSum can be copied, but not combined" in said, f"it said {said!r}")


CASES = [states_are_combined, states_are_built_from_rows, states_are_carried, carried_states_are_not_combined]
