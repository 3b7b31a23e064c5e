"""A merged part has the files that the server's own merge gives it, also where only its configuration asks for them."""

from __future__ import annotations

from pathlib import Path

from compare import same_table
from fixtures import expect_equal, written_parts
from server import Server, Situation

WIDE = "min_bytes_for_wide_part = 0"
NESTED = "`n.a` Array(UInt8), `n.b` Array(UInt8)", "range(n % 3), range(n % 4)"
DOCUMENTS = """concat('{"id":', n, ',"p0":', n, ',"p', 1 + intDiv(n, 100), '":"x","r', n % 9, '":',
    if(n % 2, toString(n), '"text"'), if(n % 5, '', ',"list":[{"u":1},{"v":[2]}],"o":{"a":[1.5,null]}'), '}')"""


def layout_of(part: Path) -> list[str]:
    """The names of a part's files and streams. Statistics are no matter of layout."""
    names = [file.name for file in part.iterdir() if not file.name.startswith("statistics")]
    streams = (part / "columns_substreams.txt").read_text().splitlines()
    return sorted(names) + (streams if "data.bin" in names else sorted(streams))


def merges_alike(
    server: Server, columns: str, values: str, settings: str = WIDE, *queries: str, between: str = "SELECT 1"
) -> None:
    """`values` is a select list over `n` for the columns after the key. `between` runs after the first insert."""
    table = f"CREATE TABLE t (k UInt32, {columns}) ENGINE = MergeTree ORDER BY k"
    table += f" SETTINGS index_granularity = 64, {settings}"
    rows = "INSERT INTO t SELECT intHash32(n), {} FROM (SELECT number AS n FROM numbers({}, 150))"
    server.sql(table, rows.format(values, 0), between, rows.format(values, 150))
    server.run("merge", server.table, "--output", server.out)
    (ours,) = written_parts(server.out)
    server.run("check", ours)
    with server.running("OPTIMIZE TABLE t FINAL") as engine:
        expect_equal("layout", layout_of(ours), layout_of(server.table / ours.name))
        same_table(engine, [ours], list(queries))


def server_wide(server: Server, **settings: object) -> None:
    server.configure(merge_tree="".join(f"<{name}>{value}</{name}>" for name, value in settings.items()))


def own_nested_sizes(server: Server) -> None:
    server_wide(server, share_nested_offsets=0)
    merges_alike(server, *NESTED)


def own_nested_sizes_from_compact_parts(server: Server) -> None:
    server_wide(server, share_nested_offsets=0)
    merges_alike(server, *NESTED, f"{WIDE}, min_level_for_wide_part = 1")


def plain_marks_and_index(server: Server) -> None:
    server_wide(server, compress_marks=0, compress_primary_key=0)
    merges_alike(server, "s String", "toString(n)")


def basic_serializations(server: Server) -> None:
    server_wide(server, string_serialization_version="single_stream", ratio_of_defaults_for_sparse_serialization=1)
    merges_alike(server, "s String, zero UInt8", "toString(n), 0")


def unescaped_variant_names(server: Server) -> None:
    server_wide(server, escape_variant_subcolumn_filenames=0)
    merges_alike(server, "v Variant(Array(UInt8), String)", "[1]::Array(UInt8)")


def short_file_names(server: Server) -> None:
    server_wide(server, max_file_name_length=42)
    merges_alike(server, f"{'a' * 40} String", "toString(n)")


def long_file_names(server: Server) -> None:
    server_wide(server, replace_long_file_name_to_hash=0)
    merges_alike(server, f"{'a' * 140} String", "toString(n)")


def json_forms(server: Server, settings: str = WIDE) -> None:
    """Paths move into and out of the shared data, and each is then read by itself."""
    paths = "j.p0, j.p3, j.r5, j.r5.:Int64, j.r6.:String, j.r6.:String.size, j.list, j.list[].u, j.^o, j.none"
    where = "isDynamicElementInSharedData(j.p0), JSONDynamicPaths(j), JSONSharedDataPaths(j)"
    queries = [f"SELECT {select} FROM t ORDER BY k" for select in (paths, where, *paths.split(", "))]
    seeking = "SELECT j.r5, j.list[].u FROM t WHERE k BETWEEN 2e9 AND 3e9 ORDER BY k"
    merges_alike(server, "j JSON(max_dynamic_paths = 2, id UInt32)", DOCUMENTS, settings, *queries, seeking)


def json_compact(server: Server) -> None:
    json_forms(server, "max_compress_block_size = 700")


def json_few_buckets(server: Server) -> None:
    json_forms(server, f"{WIDE}, object_shared_data_buckets_for_wide_part = 2, max_compress_block_size = 700")


def json_stated_kind(server: Server) -> None:
    json_forms(server, f"{WIDE}, object_shared_data_serialization_version = 'map'")


def json_subcolumn_limit(server: Server) -> None:
    json_forms(server, "merge_max_dynamic_subcolumns_in_compact_part = 1")


def json_server_wide_forms(server: Server) -> None:
    server_wide(server, object_serialization_version="v2", use_compact_variant_discriminators_serialization=0)
    json_forms(server)


def json_server_wide_buckets(server: Server) -> None:
    server_wide(server, object_shared_data_buckets_for_wide_part=3)
    json_forms(server)


def map_buckets(server: Server, settings: str = f"{WIDE}, map_buckets_min_avg_size = 4") -> None:
    """Only the merged source has buckets. A lookup reads only the bucket in which the server expects its key."""
    texts = [f"toString({{}})::{key}" for key in ("String", "LowCardinality(String)", "FixedString(2)")]
    keys = [*texts, "toInt16(-{})", "toUInt256({})", "toDate({})", "toIPv4(toUInt32({}))", "reinterpretAsUUID({})"]
    types = [*(key.split("::")[1] for key in texts), "Int16", "UInt256", "Date", "IPv4", "UUID"]
    columns = ", ".join(f"m{i} Map({key}, UInt32)" for i, key in enumerate(types))
    entries = "mapFromArrays(arrayMap(i -> {}, range(n % 20)), range(1, 1 + n % 20))"
    values = ", ".join(entries.format(key.format("i")) for key in keys)
    lookups = ", ".join(f"sum(m{i}[{key.format(k)}])" for i, key in enumerate(keys) for k in range(8))
    settings += ", map_serialization_version = 'with_buckets'"
    merges_alike(server, columns, values, settings, f"SELECT {lookups} FROM t", between="OPTIMIZE TABLE t FINAL")


def map_buckets_compact(server: Server) -> None:
    map_buckets(server, "map_buckets_min_avg_size = 0, map_buckets_strategy = 'linear', map_buckets_coefficient = 0.5")


def old_syntax(server: Server) -> None:
    inserts = (f"INSERT INTO t VALUES ('2020-01-0{day}', {day})" for day in (1, 2))
    table = "CREATE TABLE t (d Date, k UInt8) ENGINE = MergeTree(d, k, 8192)"
    server.sql("SET allow_deprecated_syntax_for_merge_tree = 1", table, *inserts)
    server.run("merge", server.table, "--output", server.out)
    (ours,) = written_parts(server.out)
    with server.running("OPTIMIZE TABLE t FINAL"):
        expect_equal("layout", layout_of(ours), layout_of(server.table / ours.name))


CASES: list[Situation] = [
    json_forms, json_compact, json_few_buckets, json_stated_kind, json_subcolumn_limit, map_buckets,
    map_buckets_compact, old_syntax,
]  # fmt: skip
BLIND: list[Situation] = [
    own_nested_sizes, own_nested_sizes_from_compact_parts, plain_marks_and_index, basic_serializations,
    unescaped_variant_names, short_file_names, long_file_names, json_server_wide_forms, json_server_wide_buckets,
]  # fmt: skip
