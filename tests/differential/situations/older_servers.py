"""Where the sources do not show which server wrote them, the result has the oldest form. CI runs these on 26.5 too."""

from __future__ import annotations

import re

from fixtures import expect, expect_equal
from server import ROWS, Server

LONG = "`количество_просмотров_страницы`"
OLD_FORMS = (
    "<replace_long_file_name_to_hash>0</replace_long_file_name_to_hash><auto_statistics_types></auto_statistics_types>"
    "<serialization_info_version>basic</serialization_info_version><escape_index_filenames>0</escape_index_filenames>"
    "<write_marks_for_substreams_in_compact_parts>0</write_marks_for_substreams_in_compact_parts>"
)
PROJECTED = (
    "CREATE TABLE t (k UInt64, v UInt64, PROJECTION p (SELECT * ORDER BY v)) ENGINE = ReplacingMergeTree ORDER BY k"
)


def a_map_whose_sources_have_no_buckets(server: Server) -> None:
    table = (
        "CREATE TABLE t (k UInt64, t Tuple(m Map(String, UInt64), x UInt64)) ENGINE = MergeTree ORDER BY k "
        "SETTINGS map_serialization_version = 'with_buckets'"
    )
    row = "number, (mapFromArrays(arrayMap(i -> toString(i), range(40)), range(40)), number)"
    query = "SELECT * FROM t ORDER BY k"
    rows = server.sql(table, *(f"INSERT INTO t SELECT {row} FROM numbers({i}, 30)" for i in (0, 30)), query)
    server.run("merge", server.table, "--in-place")
    expect_equal("rows", server.sql(query), rows)
    expect_equal("after the server's merge", server.sql("OPTIMIZE TABLE t FINAL", "SELECT sum(t.x) FROM t"), b"1770\n")


def long_and_odd_names(server: Server) -> None:
    """The engine plays a 23.8 server, which lists no substreams."""
    server.configure(merge_tree=OLD_FORMS)
    table = (
        f"CREATE TABLE t (k UInt64, {LONG} UInt64) ENGINE = MergeTree PARTITION BY {LONG} > 1000 ORDER BY k "
        "SETTINGS min_rows_for_wide_part = 100, min_bytes_for_wide_part = 0, index_granularity = 8"
    )
    inserts = (f"INSERT INTO t SELECT number, number FROM numbers({i}, 60)" for i in (0, 60))
    rows = server.sql(table, *inserts, f"ALTER TABLE t ADD INDEX `by-views` {LONG} TYPE minmax GRANULARITY 1", ROWS)
    for listing in server.table.glob("*/columns_substreams.txt"):
        listing.unlink()
    server.run("merge", server.table, "--in-place")
    names = [file.name for file in (server.table / "0_1_2_1").iterdir()]
    expect("k.bin" in names and "skp_idx_by-views.idx2" in names, str(names))
    expect_equal("hashed names", [name for name in names if re.search("[0-9a-f]{32}", name)], [])
    expect_equal("rows", server.sql(ROWS), rows)


def keeps_merging(server: Server) -> list[str]:
    """The engine applies no profile, so its <merge_tree> section stands in for one."""
    shown = server.root / "preprocessed_configs/config.xml"
    without_the_setting = shown.read_text()
    server.configure(merge_tree="<deduplicate_merge_projection_mode>ignore</deduplicate_merge_projection_mode>")
    shown.write_text(without_the_setting)
    wide = "SETTINGS min_bytes_for_wide_part = 0"
    server.sql(f"{PROJECTED} {wide}", "INSERT INTO t VALUES (1, 1)", "INSERT INTO t VALUES (2, 2)")
    (part,) = server.json("merge", server.table, "--in-place")["parts"]
    again = "INSERT INTO t VALUES (3, 3)", "OPTIMIZE TABLE t FINAL SETTINGS optimize_throw_if_noop = 1"
    expect_equal("rows", server.sql(*again, "SELECT count() FROM t"), b"3\n")
    return [projection["action"] for projection in part["projections"]]


def compatibility_in_a_profile(server: Server) -> None:
    profiles = "<default><profile>old</profile></default><old><compatibility>24.3</compatibility></old>"
    users = f"<clickhouse><profiles>{profiles}</profiles></clickhouse>"
    (server.root / "preprocessed_configs/users.xml").write_text(users)
    expect_equal("projections", keeps_merging(server), ["merged"])


def compatibility_out_of_sight(server: Server) -> None:
    expect_equal("projections", keeps_merging(server), ["rebuilt"])


CASES = [a_map_whose_sources_have_no_buckets, compatibility_in_a_profile, compatibility_out_of_sight]
BLIND = [long_and_odd_names]
