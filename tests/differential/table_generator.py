"""A scenario from a seed: types, codecs, keys, engine, indexes, projections, TTL and history, drawn together."""

from __future__ import annotations

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """A type, and a value of it from a small number {h}. Floats are dyadic, so that their sums are exact."""

    type: str
    value: str
    uses: str = ""  # k: key, m: minmax, s: set, b: bloom_filter, t: token and n-gram filters, +: sum
    codecs: tuple[str, ...] = ()


INTEGER_CODECS = ("Delta, ZSTD(1)", "DoubleDelta", "T64, LZ4", "GCD, LZ4")
KINDS = [
    Kind("UInt8", "{h} % 256", "kmsb+", INTEGER_CODECS),
    Kind("Int16", "{h} - 300", "kmsb+", INTEGER_CODECS),
    Kind("UInt32", "{h} * 40503", "kmsb+", INTEGER_CODECS),
    Kind("Int64", "({h} - 20) * 1000000007", "kmsb+", INTEGER_CODECS),
    Kind("Int128", "toInt128({h} - 20) * 100000000000000000 * 977", "kmsb+"),
    Kind("UInt256", "bitShiftLeft(toUInt256({h}), 150)", "kms"),
    Kind("Float32", "({h} - 10) / 4", "kmsb+", ("Gorilla", "FPC")),
    Kind("Float64", "multiIf({h} = 3, nan, {h} = 5, -inf, ({h} - 10) / 8)", "k", ("Gorilla, LZ4", "FPC")),
    Kind("Decimal(18, 2)", "({h} - 9) / 4", "kms+", ("T64", "Delta, LZ4")),
    Kind("Bool", "{h} % 2", "kmsb"),
    Kind("Date", "toDate('2024-02-20') + {h}", "kmsb", ("Delta, LZ4", "DoubleDelta")),
    Kind("Date32", "toDate32('1969-12-20') + {h}", "kms"),
    Kind("DateTime('Europe/Oslo')", "toDateTime(1711800000 + {h} * 977)", "kmsb", INTEGER_CODECS),
    Kind("DateTime64(3, 'UTC')", "fromUnixTimestamp64Milli(toInt64(1700000000000 + {h} * 61007))", "kms"),
    Kind("Enum8('z' = -3, 'a' = 0, 'it\\'s' = 7)", "['z', 'a', 'it\\'s'][1 + {h} % 3]", "kmsb"),
    Kind("UUID", "reinterpretAsUUID(sipHash128({h}))", "kmsb"),
    Kind("IPv4", "toIPv4(toUInt32({h} * 16777259))", "kmsb"),
    Kind("IPv6", "toIPv6(concat('2001:db8::', hex(toUInt16({h}))))", "kmsb"),
    Kind("String", "if({h} = 0, '', concat('/shop_é/', hex({h} * 7919), ' item'))", "kmsbt"),
    Kind("FixedString(3)", "toFixedString(toString({h} % 1000), 3)", "kmsb"),
    Kind("LowCardinality(String)", "concat('tag ', toString({h}))", "kmsbt"),
    Kind("LowCardinality(Nullable(String))", "if({h} % 4 = 1, NULL, toString({h}))", "ksb"),
    Kind("Nullable(Int32)", "if({h} % 3 = 0, NULL, {h} - 7)", "kmsb+"),
    Kind("Nullable(String)", "if({h} % 5 = 0, NULL, repeat('x', {h} % 40))", "kmsb"),
    Kind("Array(UInt16)", "range({h} % 4, {h} % 7)", "ksb"),
    Kind("Array(LowCardinality(String))", "arrayMap(i -> toString(i + {h}), range({h} % 3))", "sb"),
    Kind("Array(Array(Nullable(Int8)))", "[[NULL, {h} % 100], []]"),
    Kind("Tuple(a UInt8, b String)", "({h} % 3, toString({h}))", "ks"),
    Kind("Map(String, UInt32)", "map(toString({h} % 5), {h}, 'all', 1)"),
    Kind("Variant(String, UInt64)", "if({h} % 2 = 1, concat('v', toString({h}))::Variant(String, UInt64), NULL)"),
    Kind("Dynamic(max_types=1)", "multiIf({h} % 3 = 0, {h}::Dynamic, {h} % 3 = 1, [{h}]::Dynamic, 'x'::Dynamic)"),
    Kind("JSON(max_dynamic_paths=2)", "concat('{{\"p', toString({h} % 4), '\":', toString({h}), '}}')"),
]
STATES = [
    Kind("AggregateFunction(sum, UInt64)", "initializeAggregation('sumState', toUInt64({h}))"),
    Kind("AggregateFunction(uniq, String)", "initializeAggregation('uniqState', toString({h}))"),
    Kind("AggregateFunction(groupArray, Int16)", "initializeAggregation('groupArrayState', toInt16({h}))"),
    Kind("AggregateFunction(topK(3), Int64)", "initializeAggregation('topKState(3)', {h})"),
    Kind("AggregateFunction(argMax, String, Int64)", "initializeAggregation('argMaxState', toString({h}), {h})"),
    Kind("AggregateFunction(quantile(0.9), Int64)", "initializeAggregation('quantileState(0.9)', {h})"),
    Kind("SimpleAggregateFunction(sum, Nullable(Float64))", "if({h} % 3 = 1, NULL, {h} / 4)"),
    Kind("SimpleAggregateFunction(min, LowCardinality(String))", "toString({h})"),
    Kind("SimpleAggregateFunction(max, Int32)", "{h} - 5"),
    Kind("SimpleAggregateFunction(anyLast, Nullable(String))", "if({h} % 2 = 1, NULL, toString({h}))"),
]
# The members of a Nested draw the same {h}, so that their arrays are equally long.
MAP_KEYS = [("UInt8", "i"), ("String", "toString(i)"), ("UUID", "reinterpretAsUUID(sipHash128(i))"), ("Float32", "i")]
MAP_VALUES = [("UInt8", "i % 3 * 128"), ("Int32", "({h} + i) % 3 - 1"), ("Float32", "{h} / 7"), ("Decimal(9, 1)", "i")]
FIRST_SEEN = Kind("SimpleAggregateFunction(min, Date)", "toDate('2089-12-20') + {h} % 60")
COUNTERS = Kind("Tuple(a UInt8, b Tuple(c Int16, d Nullable(Int8)))", "({h} % 2, ({h} % 5 - 2, nullIf({h} % 3, 0)))")
ADDED_COLUMNS = [
    "UInt64 DEFAULT id * 2",
    "Array(String)",
    "String MATERIALIZED toString(day)",
    "SimpleAggregateFunction(max, UInt8)",
    "Nullable(Int8)",
]
ENGINES = ["MergeTree"] * 4 + [
    "ReplacingMergeTree",
    "ReplacingMergeTree(version)",
    "CollapsingMergeTree(sign)",
    "VersionedCollapsingMergeTree(sign, version)",
    "SummingMergeTree",
    "AggregatingMergeTree",
    "CoalescingMergeTree",
]
FIXED_COLUMNS = {
    "id": Kind("UInt32", "{h}", "kmsb+"),
    "version": Kind("UInt16", "{h} % 3"),
    "sign": Kind("Int8", "if({h} % 3 > 0, 1, -1)"),
    "day": Kind("Date", "['2001-05-05', '2090-01-07', '2090-02-01', '2090-02-09'][1 + {h} % 4]"),
}
INDEX_TYPES = {
    "m": ["minmax"],
    "s": ["set(0)", "set(8)"],
    "b": ["bloom_filter", "bloom_filter(0.001)", "bloom_filter(0.1)"],
    "t": ["tokenbf_v1(128, 2, 5)", "ngrambf_v1(3, 256, 3, 0)",
          "text(tokenizer = 'splitByNonAlpha')", "text(tokenizer = ngrams(3))"],
}
# Changes that are still in flight when the table is merged. They touch `note`, which no key reads.
HOLD_CHANGES = "SYSTEM STOP MERGES t"
PATCHES = [
    "UPDATE t SET note = id * 3 WHERE id % 4 = 1",
    "UPDATE t SET note = note + version WHERE sign > 0",
    "DELETE FROM t WHERE id % 7 = 2 AND note != 0 SETTINGS lightweight_delete_mode = 'lightweight_update_force'",
]
MUTATIONS = [
    "ALTER TABLE t UPDATE note = id * 3 WHERE id % 4 = 1",
    "ALTER TABLE t UPDATE note = note + version WHERE sign > 0",
    "ALTER TABLE t DELETE WHERE id % 7 = 2 AND note != 0",
    "ALTER TABLE t MODIFY COLUMN note Int64",
    "ALTER TABLE t CLEAR COLUMN note",
]
OLD_LAYOUT = (
    "compress_marks = 0, compress_primary_key = 0, serialization_info_version = 'basic', "
    "string_serialization_version = 'single_stream', write_marks_for_substreams_in_compact_parts = 0"
)


class Table:
    def __init__(self, seed: int) -> None:
        self.chance = chance = random.Random(seed)
        self.engine = chance.choice(ENGINES)
        self.plain = self.engine == "MergeTree"
        self.combines = self.engine.startswith(("Summing", "Aggregating", "Coalescing"))
        kinds = chance.sample([k for k in KINDS if k.uses or not self.combines], chance.randint(2, 7))
        if self.engine.startswith("Aggregating") or (self.combines and chance.random() < 0.3):
            kinds += chance.sample(STATES, 2)
        self.columns = FIXED_COLUMNS | {f"c{i}": kind for i, kind in enumerate(kinds)}
        self.spread = {name: chance.choice([3, 40, 700]) for name in self.columns}
        self.sparse = {name for name in self.columns if name.startswith("c") and chance.random() < 0.2}
        self.queries: list[str] = []
        self.splits_tuples = self.combines and chance.random() < 0.3
        self.changes: list[str] = chance.choice([[], [], [], [], MUTATIONS if self.combines else PATCHES, MUTATIONS])
        self.columns |= {"note": Kind("Int32", "{h} % 5")} if self.changes else {}
        if self.combines:
            self.columns |= {"seen": FIRST_SEEN} if chance.random() < 0.4 else {}
            self.columns |= {"counters": COUNTERS} if chance.random() < 0.5 else {}
            self.columns |= self.summed_map() if chance.random() < 0.5 else {}

    def summed_map(self) -> dict[str, Kind]:
        members = {"k": self.chance.choice(MAP_KEYS), "v": self.chance.choice(MAP_VALUES)}
        if self.chance.random() < 0.4:
            members["kindID"] = ("UInt16", "{h} % 2")
        return {
            f"`hitsMap.{name}`": Kind(f"Array({item})", f"arrayMap(i -> {value}, range({{h}} % 3, {{h}} % 5))")
            for name, (item, value) in members.items()
        }

    def some(self, use: str, most: int) -> list[str]:
        fit = [name for name, kind in self.columns.items() if use in kind.uses]
        return self.chance.sample(fit, min(len(fit), self.chance.randint(1, most)))

    def column_clauses(self) -> list[str]:
        clauses = []
        for name, kind in self.columns.items():
            codec = self.chance.choice([*kind.codecs, "ZSTD(3)", "NONE", "", "", "", ""])
            clauses.append(f"{name} {kind.type}" + (f" CODEC({codec})" if codec else ""))
        return clauses

    def index_clauses(self) -> list[str]:
        clauses = []
        for use in self.chance.sample("msbt", self.chance.randint(0, 3)):
            for name in self.some(use, 1):
                kind = self.columns[name]
                index_type = self.chance.choice(INDEX_TYPES[use])
                clauses.append(f"INDEX {use}_{name} {name} TYPE {index_type} GRANULARITY {self.chance.randint(1, 3)}")
                value = f"CAST({kind.value.format(h='toInt64(2)')}, $${kind.type}$$)"
                test = f"has({name}, {value}[1])" if kind.type.startswith("Array") else f"{name} = {value}"
                self.queries.append(f"SELECT count(), sum(id) FROM t WHERE {test}")
        return clauses

    def projection_clauses(self) -> list[str]:
        key = ", ".join(name for name in self.some("b", 2))
        number, other = self.some("+", 1)[0], self.some("m", 1)[0]
        calls = ["count()", f"sum({number})", f"min({other})", f"uniqExact({other})", "uniq(id)", "avgIf(id, sign > 0)"]
        aggregates = ", ".join(self.chance.sample(calls, 3))
        queries = [
            f"SELECT * ORDER BY {key}",
            f"SELECT id, {other} ORDER BY id % 7, {key}",
            f"SELECT {key}, {aggregates} GROUP BY {key}",
            f"SELECT toYYYYMM(day), {aggregates} GROUP BY toYYYYMM(day)",
            f"SELECT {aggregates}",
        ]
        chosen = self.chance.sample(queries, self.chance.choice([0, 1, 1, 2]))
        return [f"PROJECTION p{i} ({query})" for i, query in enumerate(chosen)]

    def key_clauses(self) -> str:
        chance = self.chance
        names = [name for name in self.some("k", 3) if not (self.splits_tuples and "Tuple" in self.columns[name].type)]
        key = [name + (" DESC" if chance.random() < 0.2 else "") for name in names or ["id"]]
        for name, element in (("seen", "toStartOfMonth(seen)"), ("counters", "counters.a")):
            key += [element] if name in self.columns and chance.random() < 0.4 else []
        if chance.random() < 0.25:
            key.insert(0, chance.choice(["intHash32(id) % 5", "toStartOfMonth(day)", "intDiv(id, 10)"]))
        if self.plain and chance.random() < 0.1:
            key = []
        clauses = f"ORDER BY ({', '.join(key)})" if key else "ORDER BY tuple()"
        if len(key) > 1 and "DESC" not in key[0] and chance.random() < 0.3:
            clauses += f" PRIMARY KEY {key[0]}"
        partitions = ["", "", "toYear(day)", "(id % 2, toString(toYear(day)))"]
        if partition := chance.choice(partitions + ["toYear(seen)"] * 2 * ("seen" in self.columns)):
            clauses += f" PARTITION BY {partition}"
        return clauses + chance.choice(["", "", "", " TTL day + INTERVAL 1 YEAR", " TTL day DELETE WHERE id % 2 = 0"])

    def settings(self) -> str:
        chance = self.chance
        settings = [
            f"index_granularity = {chance.choice([7, 64, 8192])}, min_bytes_for_wide_part = 0",
            f"min_rows_for_wide_part = {chance.choice([0, 300, 100000])}",
            "allow_nullable_key = 1, allow_dimensions_outside_sorting_key = 1, allow_suspicious_indices = 1",
            "deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild'",
        ]
        settings += ["allow_tuple_element_aggregation = 1"] * self.splits_tuples
        optional = [OLD_LAYOUT, "default_compression_codec = 'ZSTD(2)'"]
        if self.changes is PATCHES:
            settings.append("enable_block_number_column = 1, enable_block_offset_column = 1")
        else:
            optional.append("enable_block_number_column = 1")
        return ", ".join(settings + [setting for setting in optional if chance.random() < 0.2])

    def insert(self, first: int, rows: int) -> str:
        values = []
        for salt, (name, kind) in enumerate(self.columns.items()):
            h = f"intHash32(number * 16 + {15 if 'Map.' in name else salt}) % {self.spread.get(name, 40)}"
            h = f"if(number % 50 = 0, {h}, 0)" if name in self.sparse else h
            values.append(kind.value.format(h=f"toInt64({h})"))
        return f"INSERT INTO t ({', '.join(self.columns)}) SELECT {', '.join(values)} FROM numbers({first}, {rows})"

    def history(self) -> list[str]:
        chance = self.chance
        steps = [self.insert(i * 1000, chance.choice([1, 30, 250, 900])) for i in range(chance.randint(2, 4))]
        if chance.random() < 0.25:
            # A part that loses every row loses its projections too, and then merges with no other.
            steps.append("DELETE FROM t WHERE id % 5 = 1 AND _part_offset > 0")
        if chance.random() < 0.25:
            steps.append(f"ALTER TABLE t ADD COLUMN added {chance.choice(ADDED_COLUMNS)}")
            steps += [self.insert(5000, 40)] * chance.randint(0, 1)
        if self.changes:
            changes = chance.sample(self.changes, chance.randint(1, 3))
            # The engine changes no column that an unfinished mutation reads.
            changes = [c for c in changes if "COLUMN" in c][:1] + [c for c in changes if "COLUMN" not in c]
            # In a wide part, 26.7 loses an UPDATE that it carries out in one task with a CLEAR of the column.
            changes = [c for c in changes if "CLEAR" not in changes[0] or "UPDATE" not in c]
            steps += [HOLD_CHANGES, "SET alter_sync = 0, mutations_sync = 0", *changes]
        return steps


def draw_scenario(seed: int) -> str:
    table = Table(seed)
    body = ",\n    ".join(table.column_clauses() + table.index_clauses() + table.projection_clauses())
    statements = [
        "SET optimize_on_insert = 0, allow_suspicious_codecs = 1, allow_suspicious_primary_key = 1",
        f"CREATE TABLE t\n(\n    {body}\n)\nENGINE = {table.engine} {table.key_clauses()}\nSETTINGS {table.settings()}",
        "SYSTEM STOP TTL MERGES t",
        *table.history(),
        *table.queries,
    ]
    return "".join(f"{statement};\n" for statement in statements)
