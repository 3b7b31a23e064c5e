"""A merged part has the files that the server's own merge gives it, also where only its configuration asks for them."""

from __future__ import annotations

from pathlib import Path

from compare import same_table
from fixtures import expect_equal
from server import Server, Situation

WIDE = "min_bytes_for_wide_part = 0"
NESTED = "`n.a` Array(UInt8), `n.b` Array(UInt8)", "range(n % 3), range(n % 4)"


def layout_of(part: Path) -> list[str]:
    """The names of a part's files and streams. Statistics are no matter of layout."""
    names = [file.name for file in part.iterdir() if not file.name.startswith("statistics")]
    streams = (part / "columns_substreams.txt").read_text().splitlines()
    return sorted(names) + (streams if "data.bin" in names else sorted(streams))


def merges_alike(server: Server, columns: str, values: str, settings: str = WIDE, *queries: str) -> None:
    """`values` is a select list over `n` for the columns after the key."""
    table = f"CREATE TABLE t (k UInt32, {columns}) ENGINE = MergeTree ORDER BY k"
    table += f" SETTINGS index_granularity = 64, {settings}"
    rows = "INSERT INTO t SELECT intHash32(n), {} FROM (SELECT number AS n FROM numbers({}, 150))"
    server.sql(table, *(rows.format(values, first) for first in (0, 150)))
    server.run("merge", server.table, "--output", server.out)
    (ours,) = server.out.iterdir()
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


def old_syntax(server: Server) -> None:
    inserts = (f"INSERT INTO t VALUES ('2020-01-0{day}', {day})" for day in (1, 2))
    table = "CREATE TABLE t (d Date, k UInt8) ENGINE = MergeTree(d, k, 8192)"
    server.sql("SET allow_deprecated_syntax_for_merge_tree = 1", table, *inserts)
    server.run("merge", server.table, "--output", server.out)
    (ours,) = server.out.iterdir()
    with server.running("OPTIMIZE TABLE t FINAL"):
        expect_equal("layout", layout_of(ours), layout_of(server.table / ours.name))


CASES: list[Situation] = [old_syntax]
BLIND: list[Situation] = [
    own_nested_sizes, own_nested_sizes_from_compact_parts, plain_marks_and_index, basic_serializations,
    unescaped_variant_names, short_file_names, long_file_names,
]  # fmt: skip
