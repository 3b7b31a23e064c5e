"""What a dry run of parts merge foretells, and merging on a disk that has no room."""

from __future__ import annotations

from fixtures import expect, expect_equal
from server import Server
from situations.exporting import COLUMNS, ENGINES, fill
from situations.freeing_space import ROWS, TABLE, WIDE, of_kind
from situations.table_state import IN_2096, run_in_shell

LIVE_ROWS = f"SELECT number, {IN_2096}, randomString(200) FROM numbers(5000)"
SIZE = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active"
SUM = "SELECT count(), sum(cityHash64(*)) FROM t"


def leave_no_room(server: Server) -> None:
    """Only the configuration that parts reads says so."""
    shown = server.root / "preprocessed_configs/config.xml"
    disk = f"<disks><default><keep_free_space_bytes>{2**62}</keep_free_space_bytes></default></disks>"
    storage = f"<storage_configuration>{disk}</storage_configuration>"
    shown.write_text(shown.read_text().replace("</clickhouse>", f"{storage}</clickhouse>"))


def a_dry_run_counts_the_rows_that_stay(server: Server) -> None:
    engines = ENGINES | {"plain": "MergeTree", "aggregating": "AggregatingMergeTree"}
    with server.running("SET lightweight_deletes_sync = 2, optimize_on_insert = 0") as engine:
        for name, clause in engines.items():
            rule = "TTL toDateTime(k + 1) WHERE k % 5 = 0" if name in ("plain", "replacing") else ""
            engine.raw(f"CREATE TABLE {name} {COLUMNS} ENGINE = {clause} PARTITION BY p ORDER BY k {rule}")
            for seed in range(2):
                engine.raw(fill(name, seed, 400))
            engine.raw(f"DELETE FROM {name} WHERE k % 7 = 0 AND version = 2")
        foretold = server.json("merge", server.root, "--apply-ttl", "--trust-key", "--dry-run")
        for name in engines:
            engine.raw(f"OPTIMIZE TABLE {name} FINAL")
        left = engine.raw("SELECT 'd.' || table, partition_id, rows FROM system.parts WHERE active ORDER BY ALL")
    parts = foretold["parts"]
    expected = [f"{part['table']}\t{part['partition_id']}\t{part['expected_rows']}" for part in parts]
    expect_equal("rows", expected, left.decode().splitlines())
    expect_equal("removed", foretold["rows_removed"], sum(p["source_rows"] - p["expected_rows"] for p in parts))


def deleted_rows_need_no_room(server: Server) -> None:
    delete = "DELETE FROM t WHERE k >= 1000 SETTINGS lightweight_deletes_sync = 2"
    before = int(server.sql(f"CREATE TABLE t {TABLE} {WIDE}", f"INSERT INTO t {ROWS}", delete, SIZE))
    foretold = server.json("merge", server.table, "--in-place", "--dry-run")
    server.run("merge", server.table, "--in-place")
    after = int(server.sql(SIZE))
    expect(after <= foretold["bytes_needed"] < before / 3, f"{foretold['bytes_needed']} bytes for {after}")
    expect(abs(before - after - foretold["bytes_removed"]) < before / 50, f"{foretold['bytes_removed']} bytes go")
    expect_equal("rows", (foretold["rows_removed"], server.sql("SELECT count() FROM t")), (4000, b"1000\n"))


def an_expired_table_goes_on_a_full_disk(server: Server) -> None:
    server.sql(f"CREATE TABLE t {TABLE} TTL ts {WIDE}", "SYSTEM STOP MERGES t", *[f"INSERT INTO t {ROWS}"] * 2)
    leave_no_room(server)
    server.run("merge", server.table, "--in-place", exits=(3,))
    server.run("merge", server.table, "--in-place", "--apply-ttl")
    expect_equal("rows", server.sql("SELECT count() FROM t"), b"0\n")


def an_expired_part_goes_although_its_partition_does_not_fit(server: Server) -> None:
    inserts = [f"INSERT INTO t {rows}" for rows in (LIVE_ROWS, ROWS, LIVE_ROWS)]
    live = server.sql(f"CREATE TABLE t {TABLE} TTL ts", "SYSTEM STOP MERGES t", *inserts, f"{SUM} WHERE ts > now()")
    leave_no_room(server)
    server.run("merge", server.table, "--in-place", "--apply-ttl", exits=(3,))
    (covered,) = of_kind(server, "covered_parts")
    expect(covered["bytes_freed"] > 1_000_000, "the expired part was not replaced")
    run_in_shell(server, covered["commands"][0])
    server.configure()
    server.run("merge", server.table, "--in-place", "--apply-ttl")
    expect_equal("rows", server.sql(SUM), live)


CASES = [
    a_dry_run_counts_the_rows_that_stay,
    deleted_rows_need_no_room,
    an_expired_table_goes_on_a_full_disk,
    an_expired_part_goes_although_its_partition_does_not_fit,
]
