"""parts advise --storage: the script runs as printed, changes no value, and saves what it says."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fixtures import expect, expect_equal
from server import Server

SIZES = "SELECT column, sum(column_data_compressed_bytes) FROM system.parts_columns WHERE active GROUP BY column"
CONTENT = "SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM t"
WIDE = "SETTINGS min_bytes_for_wide_part = 0"
ANY_KEY = "allow_nullable_key = 1, allow_experimental_reverse_key = 1"
WORDS = "hex(sipHash128(intHash32(number) % 700))"
SKEWED = "bitCount(intHash64(number)) * bitCount(intHash32(number) % 16)"
COLUMNS = {
    "id UInt64": "number",
    "`seen at` DateTime64(3)": "1700000000 + number * 3 + intHash32(number) % 3",
    "day Date": "19000 + intHash32(number) % 400",
    "word String": WORDS,
    "maybe Nullable(String)": f"if(number % 5, {WORDS}, NULL)",
    "tags Array(String)": "arrayMap(i -> hex(intHash32(number * 7 + i) % 300), range(intHash32(number) % 4))",
    "text String": "repeat(hex(intHash64(number)), 1 + intDiv(number, 100000))",
    "city LowCardinality(String)": f"toString({SKEWED})",
    "count Int64": SKEWED,
    "size Nullable(UInt64)": "nullIf(intHash64(number) % 5000, 7)",
    "rare UInt64": "if(intHash32(number) % 30, 0, number)",
    "price Decimal(18, 2)": "intHash32(number) % 1000",
    "ratio Float64": "intHash32(number) % 50 / 8",
    "labels Map(String, String)": f"map('host', {WORDS})",
}


def advice(server: Server) -> dict[str, Any]:
    return {column["name"]: column for column in server.json("advise", server.table, "--storage")["columns"]}


def follow(server: Server) -> dict[str, int]:
    """Run the printed script and a merge, and return the columns' sizes."""
    statements = server.run("advise", server.table, "--storage").decode().split(";\n")[:-1]
    with server.running("SET alter_sync = 2") as engine:
        content = engine.raw(CONTENT)
        for sql in (*statements, "OPTIMIZE TABLE t FINAL"):
            engine.raw(sql)
        expect_equal("values", engine.raw(CONTENT), content)
        sizes = [line.split("\t") for line in engine.raw(SIZES).decode().splitlines()]
        total = int(engine.raw("SELECT sum(data_compressed_bytes) FROM system.parts WHERE active"))
    return {name: int(size) for name, size in sizes} | {"": total}


def predicted(name: str, rows: int, clauses: str, inserts: int = 2) -> Callable[[Server], None]:
    def case(server: Server) -> None:
        fill = f"INSERT INTO t SELECT {', '.join(COLUMNS.values())} FROM numbers"
        table = f"CREATE TABLE t ({', '.join(COLUMNS)}) ENGINE = MergeTree {clauses}"
        server.sql(table, *(f"{fill}({i * rows // inserts}, {rows // inserts})" for i in range(inserts)))
        whole = server.json("advise", server.table, "--storage")
        sizes = follow(server)
        expect(whole["bytes_saved"] * 3 > whole["data_compressed_bytes"], "it saves less than a third")
        figures = {column["name"]: column["predicted_bytes"] for column in whole["columns"]}
        figures[""] = whole["data_compressed_bytes"] - whole["bytes_saved"]
        for column, figure in figures.items():
            # The engine gives no sizes for the columns of a compact part.
            if sizes[column] * 100 > sizes[""]:
                expect(abs(figure - sizes[column]) < sizes[column] * 0.15, f"{column}: {figure}, not {sizes[column]}")
        again = sum(column["bytes_saved"] for column in advice(server).values())
        expect(again < sizes[""] * 0.05, f"a second round saves {again} bytes more")

    case.__name__ = f"prediction_{name}"
    return case


def one_value_outside_the_sample_counts(server: Server) -> None:
    table = "CREATE TABLE t (k UInt32, fits Int64, large Int64, low Int64, few String, many String) ENGINE = MergeTree"
    numbers = f"{SKEWED} % 60, if(number = 3, 5000000000, {SKEWED} % 60), if(number = 3, -200, {SKEWED} % 60)"
    strings = f"{WORDS}, if(number < 8000, toString(number), {WORDS})"
    server.sql(f"{table} ORDER BY k", f"INSERT INTO t SELECT number, {numbers}, {strings} FROM numbers(1000000)")
    found = advice(server)
    types = [found[name]["new_type"] for name in ("fits", "large", "few", "many")]
    expect_equal("types", types, ["Int8", None, "LowCardinality(String)", None])
    expect(found["low"]["new_type"] != "Int8", "-200 does not fit")
    expect("up to 127" in found["fits"]["room"] and "700 distinct" in found["few"]["room"], "no room is stated")
    follow(server)


def a_column_that_others_depend_on_keeps_its_type(server: Server) -> None:
    names = ["free", "keyed", "indexed", "projected", "aliased", "checked"]
    users = (
        "length ALIAS toTypeName(aliased), INDEX i indexed TYPE set(9), PROJECTION p (SELECT k ORDER BY projected), "
        "CONSTRAINT c CHECK checked != ''"
    )
    columns = ", ".join(f"{name} String" for name in names)
    table = f"CREATE TABLE t (k UInt32, {columns}, {users}) ENGINE = MergeTree ORDER BY (k, keyed)"
    server.sql(table, f"INSERT INTO t SELECT number, {', '.join([WORDS] * len(names))} FROM numbers(100000)")
    expect_equal("retyped", [name for name, column in advice(server).items() if column["new_type"]], ["free"])
    one_part = server.json("advise", server.table / "all_1_1_0", "--storage")
    expect(not any(column["new_type"] for column in one_part["columns"]), "a type is proposed from one part")
    follow(server)


CASES = [
    predicted("for_partitions", 150_000, f"PARTITION BY intDiv(id, 30000) ORDER BY id {WIDE}"),
    predicted("for_compact_parts", 30_000, "ORDER BY id"),
    predicted("for_overlapping_parts", 1_100_000, f"ORDER BY (day, size DESC) {WIDE}, {ANY_KEY}", 12),
    one_value_outside_the_sample_counts,
    a_column_that_others_depend_on_keeps_its_type,
]
