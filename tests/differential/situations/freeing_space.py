"""What parts inspect says can be freed in a data root, held against du and against the engine's rows."""

from __future__ import annotations

import shutil
import subprocess
from typing import Any

from fixtures import expect, expect_equal
from server import Server
from situations.table_state import IN_2020, run_in_shell

TABLE = "(k UInt32, ts DateTime, s String) ENGINE = MergeTree ORDER BY k"
WIDE = "SETTINGS min_bytes_for_wide_part = 0"
ROWS = f"SELECT number, {IN_2020}, randomString(200) FROM numbers(5000)"
CONTENT = "SELECT count(), sum(cityHash64(*)) FROM t"


def du(server: Server) -> int:
    disks = [disk for disk in (server.root, server.home / "cold") if disk.exists()]
    return int(subprocess.check_output(["du", "-scB1", *disks]).splitlines()[-1].split()[0])


def space(server: Server) -> Any:
    (root,) = server.json("inspect", server.root)["data_roots"]
    return root


def of_kind(server: Server, kind: str) -> list[Any]:
    return [item for item in space(server)["reclaimable"] if item["kind"] == kind]


def each_line_frees_what_it_says(server: Server) -> None:
    """Two FREEZE copies on two disks share files with the table and with each other."""
    server.add_cold_disk()
    with server.running(f"CREATE TABLE t {TABLE} {WIDE}, storage_policy = 'tiered'", "SET alter_sync = 2") as engine:
        for sql in (
            *[f"INSERT INTO t {ROWS}"] * 4,
            "ALTER TABLE t MOVE PART 'all_2_2_0' TO DISK 'cold'",
            "ALTER TABLE t FREEZE WITH NAME 'it''s old'",
            "ALTER TABLE t DETACH PART 'all_4_4_0'",
            "ALTER TABLE t FREEZE WITH NAME 'newer'",
            "ALTER TABLE t DROP COLUMN s",
            f"CREATE TABLE dropped {TABLE}",
            f"INSERT INTO dropped {ROWS}",
            f"CREATE TABLE lost {TABLE}",
            f"INSERT INTO lost {ROWS}",
        ):
            engine.raw(sql)
        content = engine.raw(CONTENT)
    (server.root / "data/d/lost").unlink()
    (server.root / "metadata/d/lost.sql").unlink()
    uuid = (server.root / "data/d/dropped").resolve().name
    (server.root / "data/d/dropped").unlink()
    (server.root / "metadata_dropped").mkdir(exist_ok=True)
    (server.root / "metadata/d/dropped.sql").rename(server.root / f"metadata_dropped/d.dropped.{uuid}.sql")
    shutil.copytree(server.table / "all_1_1_0_5", server.table / "tmp_merge_all_1_3_1")
    shutil.copytree(server.table / "detached/all_4_4_0", server.table / "all_1_1_0", dirs_exist_ok=True)

    first = space(server)
    expect_equal("total", first["total_bytes"], before := du(server))
    kinds = {"freeze", "detached_parts", "dropped_table", "ownerless_directory", "temporary_parts", "covered_parts"}
    expect_equal("kinds", {item["kind"] for item in first["reclaimable"]}, kinds)
    expect(first["reclaimable_bytes"] > sum(item["bytes_freed"] for item in first["reclaimable"]), "nothing is shared")
    while items := space(server)["reclaimable"]:
        sizes = [item["bytes_freed"] for item in items]
        expect_equal("order", sizes, sorted(sizes, reverse=True))
        used = du(server)
        (command,) = items[0]["commands"]
        run_in_shell(server, command)
        expect_equal(items[0]["title"], used - du(server), items[0]["bytes_freed"])
    expect_equal("all of it", before - du(server), first["reclaimable_bytes"])
    expect_equal("rows", server.sql(CONTENT), content)


def merges_free_about_what_they_say(server: Server) -> None:
    tiny = "INSERT INTO small SELECT number, 0, '' FROM numbers(120) SETTINGS max_block_size = 1"
    with server.running("SET min_insert_block_size_rows = 1, lightweight_deletes_sync = 2") as engine:
        for name, rule in (("t", ""), ("old", "TTL ts"), ("small", "")):
            engine.raw(f"CREATE TABLE {name} {TABLE} {rule} {WIDE}")
        for sql in ("SYSTEM STOP MERGES old", f"INSERT INTO t {ROWS}", f"INSERT INTO old {ROWS}", tiny):
            engine.raw(sql)
        engine.raw("DELETE FROM t WHERE k % 5 != 0")
    for covered in of_kind(server, "covered_parts"):
        run_in_shell(server, covered["commands"][0])
    for kind in ("deleted_rows", "expired_rows", "small_parts"):
        (item,), used = of_kind(server, kind), du(server)
        run_in_shell(server, item["commands"][0])
        for left in of_kind(server, "kept_sources") + of_kind(server, "covered_parts"):
            run_in_shell(server, left["commands"][0])
        freed = used - du(server)
        expect(abs(freed - item["bytes_freed"]) < freed / 10, f"{kind}: {freed} bytes, not {item['bytes_freed']}")
    counts = "SELECT (SELECT count() FROM t), (SELECT count() FROM old), (SELECT count() FROM small)"
    expect_equal("rows", server.sql(counts), b"1000\t0\t120\n")


def the_sources_that_an_install_keeps(server: Server) -> None:
    content = server.sql(f"CREATE TABLE t {TABLE}", *[f"INSERT INTO t {ROWS}"] * 2, CONTENT)
    server.run("merge", server.table, "--output", server.out)
    server.run("install", server.out)
    for covered in of_kind(server, "covered_parts"):
        run_in_shell(server, covered["commands"][0])
    (kept,), used = of_kind(server, "kept_sources"), du(server)
    run_in_shell(server, kept["commands"][0])
    # The empty parts_install/ goes too.
    expect(0 <= used - du(server) - kept["bytes_freed"] <= 4096, f"it did not free {kept['bytes_freed']} bytes")
    expect(kept["bytes_freed"] > 2_000_000, "the sources are not counted")
    expect_equal("rows", server.sql(CONTENT), content)


def a_running_server_is_asked_in_sql(server: Server) -> None:
    setup = f"CREATE TABLE t {TABLE}", *[f"INSERT INTO t {ROWS}"] * 2, "ALTER TABLE t DETACH PART 'all_1_1_0'"
    with server.running(*setup) as engine:
        (detached,) = of_kind(server, "detached_parts")
        expect_equal("commands", [command for item in space(server)["reclaimable"] for command in item["commands"]], [])
        engine.raw(detached["statements"][0])
        expect_equal("left", (of_kind(server, "detached_parts"), engine.raw("SELECT count() FROM t")), ([], b"5000\n"))


def a_system_log(server: Server) -> None:
    """The engine keeps no log, so a table is moved into the database `system`, and back for the statement."""
    server.sql(f"CREATE TABLE trace_log_0 {TABLE}", f"INSERT INTO trace_log_0 {ROWS}", f"CREATE TABLE t {TABLE}")
    names = [(server.root / "metadata" / f"d{end}", server.root / "metadata" / f"system{end}") for end in ("", ".sql")]
    for own, system in names:
        if system.is_dir():
            system.rmdir()
        own.rename(system)
    (log,) = space(server)["reclaimable"]
    expect_equal("line", (log["kind"], log["statements"]), ("system_log", ["TRUNCATE TABLE system.trace_log_0"]))
    expect(log["bytes_freed"] > 1_000_000, f"it frees {log['bytes_freed']} bytes")
    for own, system in names:
        system.rename(own)
    truncate = log["statements"][0].replace("system.", "d.")
    expect_equal("rows", server.sql(truncate, "SELECT count() FROM trace_log_0"), b"0\n")


def no_directory_is_ownerless_while_a_definition_is_out_of_sight(server: Server) -> None:
    view = "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY k AS SELECT k FROM t"
    others = "CREATE TABLE l (k UInt8) ENGINE = Log", "INSERT INTO l VALUES (1)", "DETACH TABLE l PERMANENTLY"
    server.sql(f"CREATE TABLE t {TABLE}", view, f"INSERT INTO t {ROWS}", *others)
    expect_equal("with every definition", space(server)["reclaimable"], [])
    definitions = (server.root / "metadata/d").resolve()
    (definitions / "l.sql").write_text("")
    expect_equal("with an emptied definition", space(server)["reclaimable"], [])
    (server.root / "metadata/d").unlink()
    database = (server.root / "metadata/d.sql").rename(server.home / "d.sql")
    expect_equal("without the database's definition", space(server)["reclaimable"], [])
    database.rename(server.root / "metadata/d.sql")
    shutil.rmtree(definitions)
    expect_equal("without the database's directory", space(server)["reclaimable"], [])


CASES = [
    each_line_frees_what_it_says,
    merges_free_about_what_they_say,
    the_sources_that_an_install_keeps,
    a_running_server_is_asked_in_sql,
    a_system_log,
    no_directory_is_ownerless_while_a_definition_is_out_of_sight,
]
