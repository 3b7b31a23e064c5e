"""Draws tables with keys, skip indexes and projections, and queries that exercise them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

ROWS = 2500
START = datetime(2024, 11, 1)
WORDS = ["alpha", "alps", "beta", "gamma", "omega"]
COMPARISONS = ["=", "=", "!=", "<", "<=", ">", ">="]


def day(r: Random) -> str:
    return f"'{START + timedelta(days=r.randint(-5, 125)):%Y-%m-%d}'"


def moment(r: Random) -> str:
    return f"'{START + timedelta(seconds=r.choice([1, 3600, 86400]) * r.randint(0, 120) + r.randint(0, 100) * 86400)}'"


def number(low: int, high: int) -> Callable[[Random], str]:
    return lambda r: str(r.randint(low, high))


def phrase(r: Random) -> str:
    return f"'{r.choice(WORDS)} {r.randint(0, 300)}'"


@dataclass(frozen=True)
class Column:
    """`value` is SQL over h, a number from 0 to 9999."""

    name: str
    type: str
    value: str
    constant: Callable[[Random], str]


COLUMNS = [
    Column("a", "UInt8", "intDiv(h, 1000)", number(0, 11)),
    Column("b", "UInt32", "intDiv(h, 10)", number(0, 1100)),
    Column("i", "Int32", "intDiv(h, 5) - 1000", number(-1100, 1100)),
    Column("u", "UInt64", "h * 1000003", lambda r: str(r.randint(0, 10000) * 1000003)),
    Column("n", "Nullable(Int16)", "if(h % 7 = 0, NULL, intDiv(h, 100) - 50)", number(-55, 55)),
    Column("f", "Float64", "h / 8 - 100", lambda r: str(r.randint(-900, 9300) / 8)),
    Column("m", "Decimal(9, 2)", "toDecimal32(h, 2) / 100", lambda r: r.choice(["7", "50", "'33.25'", "80.5"])),
    Column("d", "Date", "toDate('2024-11-01') + intDiv(h, 83)", day),
    Column("ts", "DateTime('UTC')", "toDateTime('2024-11-01 00:00:00', 'UTC') + h * 1000", moment),
    Column("ms", "DateTime64(3, 'UTC')", "toDateTime64('2024-11-01 00:00:00', 3, 'UTC') + h * 1000.5", moment),
    Column("e", "Enum8('w' = -1, 'x' = 2, 'y' = 3, 'z' = 9)", "['w', 'x', 'y', 'z'][1 + intDiv(h, 2500)]",
           lambda r: f"'{r.choice('wxyz')}'"),
    Column("s", "String", f"if(h < 99, '', concat({WORDS}[1 + intDiv(h, 2000)], ' ', toString(h % 300)))", phrase),
    Column("c", "LowCardinality(String)", f"{WORDS}[1 + intDiv(h, 2000)]", lambda r: f"'{r.choice(WORDS + ['b'])}'"),
    Column("x", "FixedString(3)", "toString(intDiv(h, 20))", lambda r: f"'{r.randint(0, 520)}'"),
    Column("ip", "IPv4", "toIPv4(toUInt32(167772160 + h))",
           lambda r: f"toIPv4('10.0.{r.randint(0, 40)}.{r.randint(0, 255)}')"),
]  # fmt: skip
BY_NAME = {column.name: column for column in COLUMNS}

# Expressions of one column, with constants that they can equal.
FUNCTIONS: dict[str, list[tuple[str, Callable[[Random], str]]]] = {
    "a": [("a % 3", number(0, 3)), ("a + 1", number(0, 11)), ("toString(a)", lambda r: f"'{r.randint(0, 9)}'")],
    "b": [("intDiv(b, 100)", number(0, 11)), ("b * 2", number(0, 2200)), ("toUInt8(b)", number(0, 255)),
          ("b % 4", number(0, 4)), ("b / 10", number(0, 110)), ("toInt64(b)", number(-5, 1100))],
    "i": [("-i", number(-1100, 1100)), ("abs(i)", number(0, 1100)), ("intDiv(i, 200)", number(-6, 6)),
          ("5 - i", number(-1100, 1100)), ("toFloat64(i)", number(-1100, 1100))],
    "f": [("round(f)", number(-100, 1200)), ("toInt32(f)", number(-100, 1200)), ("floor(f)", number(-100, 1200))],
    "n": [("ifNull(n, 0)", number(-3, 3)), ("n + 1", number(-55, 55)), ("assumeNotNull(n)", number(-55, 55))],
    "d": [("toYYYYMM(d)", lambda r: r.choice(["202411", "202412", "202501", "202502"])), ("toMonday(d)", day),
          ("toYear(d)", number(2024, 2025)), ("toMonth(d)", number(1, 12)), ("toStartOfMonth(d)", day),
          ("d + 3", day), ("toDayOfMonth(d)", number(1, 31))],
    "ts": [("toDate(ts)", day), ("toStartOfDay(ts)", moment), ("toStartOfHour(ts)", moment),
           ("toYYYYMM(ts)", lambda r: r.choice(["202411", "202501"])), ("toHour(ts)", number(0, 23)),
           ("toUnixTimestamp(ts)", number(1730419200, 1740419200)), ("ts + INTERVAL 1 DAY", moment)],
    "ms": [("toDate(ms)", day), ("toDateTime(ms)", moment), ("toStartOfHour(ms)", moment)],
    "s": [("lower(s)", phrase), ("length(s)", number(5, 9)), ("substring(s, 1, 4)", lambda r: "'alph'"),
          ("cityHash64(s)", number(0, 9))],
}  # fmt: skip
PARTITIONS = ["tuple()", "tuple()", "toYYYYMM(d)", "toYYYYMM(ts)", "a % 3", "e", "(toYear(d), intDiv(b, 400))"]
AGGREGATES = ["count()", "sum(b)", "min(i)", "max(i)", "avg(b)", "uniq(u)", "count(n)", "sumIf(b, a > 3)", "max(d)",
              "quantile(0.5)(b)", "countIf(a > 3)", "uniqExact(c)", "min(ts)"]  # fmt: skip
REWRITTEN = ["sum(b * 2)", "sum(b + 1)", "min(i + 1)", "max(5 - i)", "count(b)", "sum(if(a > 3, 1, 0))", "median(b)",
             "sum(if(a > 3, b, 0))", "count(DISTINCT c)", "quantile(0.9)(b)", "sum(1)", "avg(b / 2)",
             "sum(CASE WHEN a > 3 THEN b ELSE 0 END)", "sum(if(a > 3, b, NULL))", "quantile(0.2)(b), median(b)",
             "uniqExact(toString(c))", "sum(if(a > 3, 0, 1))", "sum(if(1, b, b + 1))"]  # fmt: skip
ORDERS = ["", "", " DESC LIMIT 5", " DESC NULLS FIRST", " NULLS FIRST"]
SETTINGS = ["force_optimize_projection = 1", "force_primary_key = 1", "optimize_use_implicit_projections = 0",
            "optimize_use_projection_filtering = 0", "use_skip_indexes = 0", "use_partition_pruning = 0",
            "merge_tree_min_rows_for_seek = 40", "merge_tree_coarse_index_granularity = 3", "use_primary_key = 0",
            "optimize_read_in_order = 0", "preferred_optimize_projection_name = 'p1'", "force_index_by_date = 1",
            "force_optimize_projection_name = 'p0'", "optimize_aggregation_in_order = 1"]  # fmt: skip
REWRITES = ["functions_to_subcolumns", "empty_string_comparisons", "or_like_chain", "rewrite_like_perfect_affix",
            "time_filter_with_preimage", "injective_functions_in_group_by", "injective_functions_inside_uniq",
            "rewrite_aggregate_function_with_if", "rewrite_sum_if_to_count_if", "aggregators_of_group_by_keys",
            "arithmetic_operations_in_aggregate_functions", "syntax_fuse_functions"]  # fmt: skip


class Generator:
    """One table, over a few columns so that keys and filters meet, and any number of queries."""

    def __init__(self, seed: int) -> None:
        self.r = Random(seed)
        self.names = self.r.sample(list(BY_NAME), 5)
        self.groupings = [self.key(2) for _ in range(2)]
        self.stored = [self.r.sample(AGGREGATES, 5) for _ in self.groupings]

    def term(self, name: str, chance: float) -> tuple[str, Callable[[Random], str]]:
        if name in FUNCTIONS and self.r.random() < chance:
            return self.r.choice(FUNCTIONS[name])
        return name, BY_NAME[name].constant

    def key(self, most: int) -> list[str]:
        return [self.term(name, 0.25)[0] for name in self.r.sample(self.names, self.r.randint(1, most))]

    def index(self, position: int) -> str:
        name = self.r.choice(self.names)
        kinds = ["minmax", "set(0)", "set(12)"]
        if name not in ("m", "ms"):
            kinds.append("bloom_filter(0.05)")
        if name in ("s", "c"):
            kinds += ["tokenbf_v1(64, 2, 0)", "ngrambf_v1(3, 64, 2, 1)"] * 2
        return f"INDEX x{position} {name} TYPE {self.r.choice(kinds)} GRANULARITY {self.r.choice([1, 1, 2, 3])}"

    def projections(self) -> list[str]:
        selects = []
        for _ in range(3):
            columns = self.r.choice(["*", ", ".join(self.r.sample(self.names, 3))])
            selects.append(f"SELECT {columns} ORDER BY {', '.join(self.key(2))}")
        for keys, stored in zip(self.groupings, self.stored):
            selects.append(f"SELECT {', '.join(keys + stored)} GROUP BY {', '.join(keys)}")
        self.r.shuffle(selects)
        return [f"PROJECTION p{position} ({select})" for position, select in enumerate(selects)]

    def insert(self) -> str:
        """Some columns rise with the row number, so that parts and granules differ in what they hold."""
        low, width = self.r.choice([(0, 10000), (0, 5000), (4000, 6000)])
        values = []
        for salt, column in enumerate(COLUMNS):
            rising = f"intDiv(number * {width}, {ROWS})"
            h = f"({low} + toInt64({rising if self.r.random() < 0.5 else f'cityHash64(number, {salt}) % {width}'}))"
            values.append(f"arrayMap(h -> {column.value}, [{h}])[1]")
        return f"INSERT INTO t SELECT {', '.join(values)} FROM numbers({self.r.randint(ROWS // 2, ROWS)})"

    def table(self, with_projections: bool = True) -> list[str]:
        """The statements that build it. Its first part may be older than some projections."""
        projections = self.projections() if with_projections else []
        early = self.r.choice([5, 5, 2])
        elements = [f"{column.name} {column.type}" for column in COLUMNS]
        elements += [self.index(position) for position in range(self.r.choice([0, 1, 3]))] + projections[:early]
        order = ", ".join(term + (" DESC" if self.r.random() < 0.1 else "") for term in self.key(3))
        return [
            f"CREATE TABLE t ({', '.join(elements)}) ENGINE = MergeTree PARTITION BY {self.r.choice(PARTITIONS)} "
            f"ORDER BY ({order}) SETTINGS index_granularity = 16, allow_nullable_key = 1",
            self.insert(),
            *(f"ALTER TABLE t ADD {projection}" for projection in projections[early:]),
            self.insert(),
            f"CREATE TABLE o ({', '.join(f'o_{column.name} {column.type}' for column in COLUMNS)}) ENGINE = MergeTree "
            "ORDER BY tuple()",
            "INSERT INTO o SELECT * FROM t WHERE b % 40 = 0",
            f"CREATE VIEW v AS SELECT * FROM t WHERE {self.leaf(None)}",
        ]

    def merged_table(self) -> list[str]:
        """As `table`, with merged parts, which have statistics. Parts with unequal projections cannot be merged."""
        create, first, *rest = self.table()
        optimize = "OPTIMIZE TABLE t FINAL"
        adds_projections = rest[0].startswith("ALTER")
        more = [self.insert(), optimize] if not adds_projections and self.r.random() < 0.5 else []
        column = self.r.choice(self.names)
        index = f"INDEX first {column} TYPE minmax GRANULARITY {self.r.choice([1, 1, 2])}"
        if self.r.random() < 0.5:
            create = create.replace(") ENGINE", f", {index}) ENGINE")
        return [create, first, optimize, *rest, *more]

    def first_rows(self) -> str:
        r = self.r
        columns = r.choice(["*", ", ".join(r.sample(self.names, 2))])
        order = ", ".join(name + r.choice(["", " DESC"]) for name in r.sample(self.names, r.choice([1, 1, 2])))
        settings = r.choice(["", "", "", " SETTINGS optimize_read_in_order = 0"])
        return f"SELECT {columns} FROM t ORDER BY {order} LIMIT {r.choice([1, 3, 40, 2000])}{settings}"

    def text_test(self, name: str) -> str:
        word = self.r.choice(WORDS)
        return self.r.choice([
            f"{name} LIKE '{word[:3]}%'", f"{name} NOT LIKE '{word[:3]}%'", f"{name} LIKE '%{word} 1%'",
            f"{name} LIKE '{word}_2%'", f"startsWith({name}, '{word}')", f"endsWith({name}, 'a 17')",
            f"match({name}, '^{word} 1+')", f"hasToken({name}, '{word}')", f"{name} = ''", f"notEmpty({name})",
            f"multiSearchAny({name}, ['{word}', 'a 25'])", f"{name} LIKE '%a 17'",
            "(" + " OR ".join(f"{name} LIKE '{word} {n}%'" for n in range(20, self.r.choice([24, 30]))) + ")",
        ])  # fmt: skip

    def leaf(self, terms: list[str] | None) -> str:
        r = self.r
        name = r.choice(self.names + ["d", "a"])
        term, constant = self.term(name, 0.3)
        if terms:
            name = term = r.choice(terms)
            known = {text: draw for options in FUNCTIONS.values() for text, draw in options}
            constant = known[term] if term in known else BY_NAME[term].constant
        other = BY_NAME[r.choice(self.names)]
        shapes = [
            *[f"{term} {r.choice(COMPARISONS)} {constant(r)}"] * 8,
            f"{constant(r)} {r.choice(COMPARISONS)} {term}",
            f"{term} BETWEEN {constant(r)} AND {constant(r)}",
            *[f"{term} {r.choice(['IN', 'IN', 'NOT IN'])} "
              f"({', '.join(constant(r) for _ in range(r.randint(1, 4)))})"] * 3,
            f"({' OR '.join(f'{term} = {constant(r)}' for _ in range(r.randint(2, 3)))})",
            f"({' AND '.join(f'{term} != {constant(r)}' for _ in range(r.randint(2, 3)))})",
            r.choice(["ifNull({}, 0)", "({}) IS TRUE"]).format(f"{term} {r.choice(COMPARISONS)} {constant(r)}"),
            f"({term}, {other.name}) IN ({', '.join(f'({constant(r)}, {other.constant(r)})' for _ in range(2))})",
        ]
        if name in ("s", "c"):
            shapes += [self.text_test(name)] * 10
        shapes += [f"{name} IS {r.choice(['NULL', 'NOT NULL'])}"] * (4 if name == "n" else 1)
        if name in ("a", "b", "i"):
            shapes += [f"{name} {r.choice(COMPARISONS)} {BY_NAME[name].constant(r)}.5", name]
        return r.choice(shapes)

    def condition(self, terms: list[str] | None = None, depth: int = 2) -> str:
        shape = self.r.random()
        if depth == 0 or shape < 0.4:
            return self.leaf(terms)
        if shape < 0.47:
            return f"NOT ({self.condition(terms, depth - 1)})"
        if shape < 0.49:
            inner = self.condition(terms, depth - 1)
            return self.r.choice([f"if(1 = 2, 1, {inner})", f"(1 = 1 AND {inner})", f"('a' = '' OR {inner})"])
        if shape < 0.52:
            common = self.leaf(terms)
            return f"(({common} AND {self.leaf(terms)}) OR ({self.leaf(terms)} AND {common}))"
        operands = [self.condition(terms, depth - 1) for _ in range(self.r.choice([2, 2, 3]))]
        return f"({(' AND ' if shape < 0.8 else ' OR ').join(operands)})"

    def aggregation(self) -> str:
        r = self.r
        which = r.randrange(len(self.groupings))
        keys = r.sample(self.groupings[which], r.randint(0, len(self.groupings[which])))
        where = r.choice(["", f" WHERE {self.condition(self.groupings[which], 1)}", f" WHERE {self.leaf(None)}"])
        if keys and r.random() < 0.15:
            return f"SELECT DISTINCT {', '.join(keys)} FROM t{where}"
        aggregates = r.sample(self.stored[which], r.randint(1, 2)) + r.choice([[], [], [r.choice(REWRITTEN)]])
        source = f"(SELECT * FROM t ORDER BY {self.key(1)[0]})" if r.random() < 0.1 else "t"
        aggregates += ["any(a)"] if source != "t" and r.random() < 0.5 else []
        groups = f" GROUP BY {', '.join(keys)}" if keys else ""
        return f"SELECT {', '.join(keys + aggregates)} FROM {source}{where}{groups}"

    def other_condition(self, terms: list[str] | None = None) -> str:
        """On the table o, which has t's columns with a prefix."""
        return re.sub(rf"'[^']*'|\b({'|'.join(BY_NAME)})\b", lambda m: f"o_{m[1]}" if m[1] else m[0], self.leaf(terms))

    def join(self, columns: str) -> str:
        r = self.r
        key = r.choice(self.names)
        kind = r.choice(["INNER"] * 4 + ["LEFT"] * 4 + ["RIGHT", "FULL", "ANY LEFT", "SEMI LEFT", "ANY INNER"])
        filtered = f"(SELECT * FROM t WHERE {self.leaf(None)}) AS x"
        first, second = r.sample([r.choice(["t", "t", "t", "v", filtered]), "o"], 2)

        def tests(count: int) -> list[str]:
            either = f"(({self.leaf(None)} AND {self.other_condition()}) OR {self.leaf(None)})"
            choices = [self.leaf(None), self.leaf([key]), self.other_condition(), self.other_condition([key]), either]
            return r.sample(choices, count)

        on = " AND ".join([f"{key} = o_{key}", *tests(r.choice([0, 0, 1]))])
        where = " AND ".join(tests(r.randint(1, 2)))
        return f"SELECT {columns} FROM {first} {kind} JOIN {second} ON {on} WHERE {where}"

    def nested(self, columns: str) -> str:
        r = self.r
        key, other = r.sample(self.names, 2)
        term, constant = self.term(key, 0.7)
        union = r.choice(["UNION ALL", "UNION ALL", "UNION DISTINCT", "EXCEPT"])
        return r.choice([
            f"SELECT {columns} FROM t WHERE {key} {r.choice(['IN', 'IN', 'NOT IN'])} "
            f"(SELECT o_{key} FROM o WHERE {self.other_condition()}){r.choice(['', f' AND {self.leaf(None)}'])}",
            f"SELECT {columns} FROM t WHERE {key} IN (SELECT {key} FROM t WHERE {self.leaf(None)} AND b % 100 = 0)",
            f"SELECT {columns} FROM t WHERE {key} {r.choice(COMPARISONS)} "
            f"(SELECT {r.choice(['min', 'max'])}(o_{key}) FROM o WHERE {self.other_condition()})",
            f"SELECT {key} FROM (SELECT {key}, {other} FROM t WHERE {self.leaf(None)} {union} "
            f"SELECT o_{key}, o_{other} FROM o) WHERE {self.condition([key, other], 1)}",
            f"SELECT {other} FROM (SELECT {term} AS y, {other} FROM t) WHERE y {r.choice(COMPARISONS)} {constant(r)}",
            f"SELECT {columns} FROM v WHERE {self.condition(depth=1)}",
        ])  # fmt: skip

    def query(self) -> str:
        r = self.r
        shape = r.random()
        columns = r.choice(["*", *(", ".join(r.sample(self.names, count)) for count in (1, 1, 2))])
        if (whole := r.random()) < 0.3:
            sql = self.join(columns) if whole < 0.15 else self.nested(columns)
        elif shape < 0.55:
            sql = f"SELECT {columns} FROM t WHERE {self.condition()}"
        elif shape < 0.65:
            where = r.choice(["", f" WHERE {self.leaf(None)}"])
            sql = f"SELECT {columns} FROM t{where} ORDER BY {', '.join(self.key(2))}{r.choice(ORDERS)}"
        elif shape < 0.68:
            first, second = r.sample(self.names, 2)
            inner = r.choice([f", rank() OVER (PARTITION BY {first}) FROM t", f" FROM t LIMIT 1 BY {first}"])
            sql = f"SELECT * FROM (SELECT {first}, {second}{inner}) WHERE {self.condition([first, second], 1)}"
        elif shape < 0.79:
            sql = f"SELECT count() FROM t WHERE {self.condition(depth=1)}"
        else:
            sql = self.aggregation()
        rewrites_off = ", ".join(f"optimize_{name} = 0" for name in r.sample(REWRITES, 6))
        return sql + (f" SETTINGS {r.choice([r.choice(SETTINGS)] * 3 + [rewrites_off])}" if r.random() < 0.2 else "")
