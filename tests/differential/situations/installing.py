"""parts install on a plain table: whatever has happened since the write, each row is there once, or it is refused."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from client import serving
from engine import Engine, EngineError
from fixtures import digest, expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, ROWS, Server

SMALL_BLOCKS = f"{PLAIN} SETTINGS index_granularity = 100, min_bytes_for_wide_part = 0, min_compress_block_size = 1"
REPLACING = PLAIN.replace("MergeTree", "ReplacingMergeTree")
FREEZE = "ALTER TABLE t FREEZE WITH NAME 'f'"
FINAL = "SELECT * FROM t FINAL ORDER BY ALL"
COUNT = "SELECT count() FROM t"
NOBODY = 65534


def active_parts(engine: Engine) -> int:
    return int(engine.text("SELECT count() FROM system.parts WHERE table = 't' AND active AND rows > 0"))


def finish_mutations(engine: Engine) -> None:
    engine.raw("SYSTEM START MERGES t")
    deadline = time.monotonic() + 30
    while engine.text("SELECT countIf(NOT is_done) FROM system.mutations") != "0":
        expect(time.monotonic() < deadline, "a mutation does not finish")
        time.sleep(0.05)


def merge(server: Server, path: Path, *flags: object) -> None:
    shutil.rmtree(server.out, ignore_errors=True)
    server.run("merge", path, "--output", server.out, *flags)


def merge_carried_elsewhere(server: Server, engine: Engine) -> None:
    """The merge of a frozen copy that shows nothing of its live table."""
    copy = shutil.copytree(next(server.root.glob("shadow/f/store/*/*")), server.home / "t")
    (schema := server.home / "t.sql").write_text(engine.text("SHOW CREATE d.t"))
    merge(server, copy, "--schema", schema)


def expect_install(server: Server, engine: Engine, *flags: object, query: str = ROWS) -> None:
    rows = engine.raw(query)
    expect(server.install(engine, *flags), "the install was refused")
    expect_equal("rows", engine.raw(query), rows)


def expect_refusal(server: Server, engine: Engine, *flags: object, query: str = ROWS) -> None:
    rows = engine.raw(query)
    expect(not server.install(engine, *flags), "the install was not refused")
    expect_equal("rows", engine.raw(query), rows)


def follow_last_line(server: Server, printed: bytes, engine: Engine) -> None:
    """With a clickhouse-client on the PATH, as an operator has."""
    with serving(lambda sql: engine.text(sql, "TSV")) as client, tempfile.TemporaryDirectory() as programs:
        Path(programs, "clickhouse-client").write_text(f'#!/bin/sh\nexec {client} "$@"\n')
        Path(programs, "clickhouse-client").chmod(0o755)
        env = {"TABLE": str(server.table), "PATH": f"{programs}:{server.parts.binary.parent}:/usr/bin:/bin"}
        done = subprocess.run(["sh", "-c", printed.splitlines()[-1]], env=env, capture_output=True)
        expect(done.returncode == 0 and b"queries and inserts on it fail" in done.stderr, f"{done}")


def no_query_sees_other_rows(server: Server) -> None:
    """A query may fail meanwhile."""
    with server.running(PLAIN.replace("ORDER", "PARTITION BY k % 2 ORDER"), *FILL) as engine, Engine(
        server.root
    ) as other:
        counts, done = set(), threading.Event()

        def read() -> None:
            while not done.wait(0.005):
                with suppress(EngineError):
                    counts.add(other.text("SELECT count() FROM d.t"))

        merge(server, server.table)
        (thread := threading.Thread(target=read)).start()
        try:
            expect_install(server, engine)
        finally:
            done.set()
            thread.join()
        expect_equal("counts and parts", (counts, active_parts(engine)), ({"3000"}, 2))
        expect_equal("detached parts", engine.text("SELECT count() FROM system.detached_parts"), "0")


def a_merge_at_the_worst_moment(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        rows = engine.raw(ROWS)
        merge(server, server.table, "--max-part-size", "1M")

        def merge_meanwhile() -> None:
            with suppress(EngineError):
                engine.raw("INSERT INTO t VALUES (9999, 1)")
                engine.raw("OPTIMIZE TABLE t FINAL")

        expect(not server.install(engine, after_each=merge_meanwhile), "merged sources were replaced")
        expect_equal("rows", engine.raw(ROWS.replace("ORDER", "WHERE k < 9999 ORDER")), rows)
        expect(not (server.table / "parts_install").exists(), "a refused install left files")


def the_printed_command_works(server: Server) -> None:
    table = "`a.b`.`it's; $(x) \\`y`"
    setup = (sql.replace("TABLE t", f"TABLE {table}").replace("INTO t", f"INTO {table}") for sql in (PLAIN, *FILL))
    with server.running("CREATE DATABASE `a.b`", *setup) as engine:
        printed = server.run("merge", next(server.root.glob("data/a%2Eb/*")), "--output", server.home / "my parts")
        follow_last_line(server, printed, engine)
        expect_equal("rows and parts", engine.text(f"SELECT count(), uniqExact(_part) FROM {table}"), "3000\t1")


def a_dry_run_changes_nothing(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        merge(server, server.table)
        before = digest(server.table)
        expect(server.install(engine, "--dry-run"), "the dry run was refused")
        expect_equal("files and parts", (digest(server.table), active_parts(engine)), (before, 3))


def a_client_of_another_server(server: Server) -> None:
    """The other data root is a copy, with the same names and UUIDs, as a replica may have."""
    server.sql(PLAIN, *FILL)
    copy = shutil.copytree(server.root, server.home / "copy", symlinks=True)
    merge(server, copy / "data/d/t")
    (copy / "status").write_text("PID: 1\n")
    with open(copy / "status") as status, server.running() as engine:
        subprocess.run(["flock", str(status.fileno())], pass_fds=[status.fileno()], check=True)
        expect_refusal(server, engine)
        expect_equal("new parts", list(copy.glob("store/*/*/all_1_3_1")), [])


def a_signal_in_the_pause(server: Server) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
        with server.running("DROP TABLE IF EXISTS t SYNC", PLAIN, *FILL) as engine:
            merge(server, server.table)

            def query(sql: str) -> str:
                rows = engine.text(sql, "TSV")
                if sql.startswith("DETACH"):
                    run.send_signal(number)
                return rows

            with serving(query) as client:
                command = server.parts.command("install", server.out, "--client", client)
                run = subprocess.Popen(
                    ["env", "--default-signal", *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                run.wait(60)
            if number == signal.SIGKILL:
                expect(b"detached the table" in server.run("check", server.table, exits=(1,)), "check does not see it")
                expect(server.install(engine), "the second run was refused")
            expect_equal(f"rows and parts after {number}", (engine.text(COUNT), active_parts(engine)), ("3000", 1))


def table_moved_on(server: Server) -> None:
    """It is refused, and the advice to write the parts again then works."""
    with server.running(PLAIN, *FILL, FREEZE) as engine:
        merge(server, server.root / "shadow/f", "--max-part-size", "1M")
        engine.raw(FILL[0])
        engine.raw("OPTIMIZE TABLE t FINAL")
        expect_refusal(server, engine)
        merge(server, server.table)
        expect_install(server, engine)


def dropped_rows_do_not_come_back_unasked(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        merge(server, server.table)
        engine.raw("TRUNCATE TABLE t")
        expect_refusal(server, engine)
        expect(server.install(engine, "--install-as", "original"), "the advice was refused")
        expect_equal("rows", engine.text(COUNT), "3000")


def same_names_other_rows(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        merge(server, server.table)
        for sql in ("DROP TABLE t SYNC", PLAIN, *(insert.replace(", 7", ", 8") for insert in FILL)):
            engine.raw(sql)
        expect_refusal(server, engine)
        expect_refusal(server, engine, "--into", server.table)


def another_definition(server: Server) -> None:
    with server.running(PLAIN, *FILL, PLAIN.replace("TABLE t", "TABLE u").replace("BY k", "BY v")) as engine:
        merge(server, server.table)
        expect(
            not server.install(engine, "--into", server.root / "data/d/u", "--install-as", "newest"), "unsorted rows"
        )
        engine.raw("ALTER TABLE t ADD COLUMN later UInt8 DEFAULT 3")
        expect_install(server, engine)


def a_damaged_copy(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        for file in ("data.bin", "columns.txt"):
            merge(server, server.table)
            path = server.out / "all_1_3_1" / file
            path.write_bytes(
                path.read_bytes().replace(b"`v`", b"`w`") if file == "columns.txt" else bytes(path.stat().st_size)
            )
            with serving(lambda sql: engine.text(sql, "TSV")) as client:
                server.run("install", server.out, "--client", client, exits=(3,))
            expect_equal("parts", active_parts(engine), 3)


def a_mutation_that_the_copy_did_not_show(server: Server) -> None:
    """It stays pending on the new part if it is later than all the sources, and otherwise the install is refused."""
    with server.running(
        PLAIN, *FILL, "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE k < 500", FILL[0], FREEZE
    ) as engine:
        merge_carried_elsewhere(server, engine)
        expect_refusal(server, engine, "--into", server.table)
        finish_mutations(engine)
        expect_equal("rows", engine.text(COUNT), "3500")


def a_later_mutation_still_applies(server: Server) -> None:
    with server.running(PLAIN, *FILL, "SYSTEM STOP MERGES t") as engine:
        merge(server, server.table)
        engine.raw("ALTER TABLE t UPDATE v = v + 1 WHERE k < 500")
        expect(server.install(engine), "the install was refused")
        finish_mutations(engine)
        expect_equal("sum and parts", (engine.text("SELECT sum(v) FROM t"), active_parts(engine)), ("21500", 1))


def mutations_that_were_applied(server: Server) -> None:
    changes = "ALTER TABLE t RENAME COLUMN v TO w", "ALTER TABLE t UPDATE w = w + 1 WHERE k < 20"
    with server.running(PLAIN, *FILL, "SYSTEM STOP MERGES t", *changes) as engine:
        merge(server, server.table, "--apply-mutations")
        expect(server.install(engine), "the install was refused")
        finish_mutations(engine)
        expect_equal("sum", engine.text("SELECT sum(w) FROM t"), str(20 * 8 + 2980 * 7))


def a_mutation_that_was_killed(server: Server) -> None:
    with server.running(PLAIN, *FILL, "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE 1") as engine:
        merge(server, server.table, "--apply-mutations")
        engine.raw("KILL MUTATION WHERE table = 't'")
        expect_refusal(server, engine)


def patches(server: Server) -> None:
    """One that the write saw is in the new part. One that it did not see stops the install."""
    with server.running(PATCHABLE, *FILL, "UPDATE t SET v = v + 1 WHERE k < 10") as engine:
        merge(server, server.table)
        engine.raw("UPDATE t SET v = v + 1 WHERE k < 20")
        expect_refusal(server, engine)
        merge(server, server.table)
        expect_install(server, engine)
        expect_install(server, engine, "--undo")


def newer_versions_stay_newer(server: Server) -> None:
    with server.running(REPLACING, *FILL) as engine:
        merge(server, server.table)
        engine.raw("INSERT INTO t VALUES (5, 99)")
        expect_install(server, engine, query=FINAL)


def a_source_too_large_to_detach(server: Server) -> None:
    server.configure(other="<max_partition_size_to_drop>200</max_partition_size_to_drop>")
    with server.running(PLAIN, *FILL) as engine:
        merge(server, server.table)
        expect_install(server, engine)


def a_backup(server: Server) -> None:
    """It replaces its sources where the table has them, is refused beside other rows, and fills an empty table."""
    backup = server.home / "backup"
    with server.running(REPLACING, *FILL, f"BACKUP TABLE t TO File('{backup}')") as engine:
        rows = engine.raw(ROWS)
        printed = server.run("merge", backup, "--output", server.out)
        expect_install(server, engine, "--into", server.table)
        for sql in ("DROP TABLE t SYNC", REPLACING, "INSERT INTO t VALUES (5, 99)"):
            engine.raw(sql)
        expect_refusal(server, engine, "--into", server.table)
        for place, value in (("oldest", "99"), ("newest", "7")):
            expect(server.install(engine, "--into", server.table, "--install-as", place), f"{place} was refused")
            expect_equal(place, engine.text("SELECT count(), sumIf(v, k = 5) FROM t FINAL"), f"3000\t{value}")
            expect(server.install(engine, "--into", server.table, "--undo"), "the undo was refused")
        expect_equal("rows", engine.text(COUNT), "1")
        engine.raw("TRUNCATE TABLE t")
        follow_last_line(server, printed, engine)
        expect_equal("rows", engine.raw(ROWS), rows)


def a_backup_with_a_pending_delete(server: Server) -> None:
    backup = server.home / "backup"
    pending = "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE k < 500", f"BACKUP TABLE t TO File('{backup}')"
    with server.running(PLAIN, *FILL, *pending, "DROP TABLE t SYNC", PLAIN) as engine:
        merge(server, backup)
        expect_refusal(server, engine, "--into", server.table)
        merge(server, backup, "--apply-mutations")
        expect(server.install(engine, "--into", server.table), "the install was refused")
        expect_equal("rows", engine.text(COUNT), "2500")


def detached_rows_get_later_deletes(server: Server) -> None:
    later = "INSERT INTO t VALUES (1500, 99)", "ALTER TABLE t DELETE WHERE k < 1100 SETTINGS mutations_sync = 2"
    with server.running(REPLACING, *FILL, "ALTER TABLE t DETACH PART 'all_2_2_1'", *later) as engine:
        merge(server, server.table / "detached")
        expect(server.install(engine), "the install was refused")
        finish_mutations(engine)
        engine.raw("ALTER TABLE t ATTACH PARTITION tuple()")
        expect_equal("rows", engine.text("SELECT count(), sumIf(v, k = 1500) FROM t FINAL"), "1900\t99")


def detached_rows_and_a_forgotten_delete(server: Server) -> None:
    later = "ALTER TABLE t DELETE WHERE k < 1100 SETTINGS mutations_sync = 2", "KILL MUTATION WHERE table = 't'"
    with server.running(PLAIN, *FILL, "ALTER TABLE t DETACH PART 'all_2_2_0'", *later) as engine:
        merge(server, server.table / "detached")
        expect_refusal(server, engine)
        expect(server.install(engine, "--install-as", "original"), "the advice was refused")
        expect_equal("rows", engine.text(COUNT), "2000")


def block_numbers_that_were_given_out_again(server: Server) -> None:
    """The server starts without its two newest parts, so a later insert or mutation gets a lower number than they."""
    for later in ("INSERT INTO t VALUES (2500, 99)", "ALTER TABLE t DELETE WHERE k > 2500 SETTINGS mutations_sync = 2"):
        server.sql("DROP TABLE IF EXISTS t SYNC", REPLACING, *FILL)
        shutil.rmtree(next(server.table.glob("all_2_2_*")))
        source = next(server.table.glob("all_3_3_*"))
        source.rename(server.table / "detached" / source.name)
        with server.running(later) as engine:
            merge(server, server.table / "detached")
            expect_refusal(server, engine)


def materialized_projection(server: Server) -> None:
    """The source has been queried, so the server has its marks in its cache."""
    with server.running(
        REPLACING + " SETTINGS deduplicate_merge_projection_mode = 'rebuild'",
        "SET optimize_on_insert = 0",
        *FILL,
        "INSERT INTO t VALUES (1, 8), (1, 9)",
        "ALTER TABLE t ADD PROJECTION p (SELECT v, count() GROUP BY v)",
    ) as engine:
        server.run("materialize", server.table, "--projection", "p", "--output", server.out)
        expect_install(server, engine, query=FINAL)
        counted = engine.text("SELECT count() FROM t GROUP BY v ORDER BY v SETTINGS force_optimize_projection = 1")
        expect_equal("the projection's rows", counted.split(), ["3000", "1", "1"])


def a_new_name_passes_over_no_mutation(server: Server) -> None:
    """The part has level 0 and a data version, so only the next version could cover it, and a mutation has that."""
    table = REPLACING + " SETTINGS deduplicate_merge_projection_mode = 'rebuild'"
    done = "ALTER TABLE t UPDATE v = 8 WHERE 1 SETTINGS mutations_sync = 2"
    later = (
        "ALTER TABLE t ADD PROJECTION p (SELECT v, count() GROUP BY v)",
        "SYSTEM STOP MERGES t",
        "ALTER TABLE t DELETE WHERE k < 500",
    )
    with server.running(table, "SET optimize_on_insert = 0", FILL[0], done, *later) as engine:
        server.run("materialize", server.table, "--projection", "p", "--output", server.out)
        expect_refusal(server, engine)
        shutil.rmtree(server.out)
        server.run("materialize", server.table, "--projection", "p", "--apply-mutations", "--output", server.out)
        expect(server.install(engine), "the advice was refused")
        expect_equal("rows", engine.text(COUNT), "500")


def salvage_from(server: Server, place: str, cut: bool = False) -> None:
    server.sql(SMALL_BLOCKS, *FILL)
    broken = (server.table / "all_3_3_0").rename(server.table / place)
    data = (broken / "v.bin").read_bytes()
    (broken / "v.bin").write_bytes(data[:-1] if cut else data[:30] + b"x" + data[31:])
    printed = server.run("salvage", broken, "--output", server.out, exits=(1,))
    with server.running() as engine:
        follow_last_line(server, printed, engine)
        engine.raw("ALTER TABLE t ATTACH PARTITION tuple()")
        expect_equal("rows", engine.text("SELECT count(), sum(v) FROM t"), "2900\t20300")
    notes = server.json("check", server.root)["tables"][0]["notes"]
    expect_equal("notes", [note["kind"] for note in notes], ["replaced_parts"])


def salvage_of_an_active_part(server: Server) -> None:
    salvage_from(server, "all_3_3_0")


def salvage_of_a_part_that_will_not_load(server: Server) -> None:
    salvage_from(server, "all_3_3_0", cut=True)


def salvage_of_a_detached_part(server: Server) -> None:
    salvage_from(server, "detached/broken_all_3_3_0")


def salvage_of_a_detached_part_of_the_same_name(server: Server) -> None:
    salvage_from(server, "detached/all_3_3_0")


def salvage_of_a_part_that_has_been_restored(server: Server) -> None:
    server.sql(SMALL_BLOCKS, *FILL)
    data = (file := server.table / "all_3_3_0/v.bin").read_bytes()
    file.write_bytes(data[:30] + b"x" + data[31:])
    server.run("salvage", file.parent, "--output", server.out, exits=(1,))
    file.write_bytes(data)
    with server.running() as engine:
        expect_refusal(server, engine)


def undo_and_clean(server: Server) -> None:
    """The server's own next merge takes the name of the part that was taken out, and must not get its cached marks."""
    with server.running(f"{SMALL_BLOCKS}, old_parts_lifetime = 0", FILL[0], FILL[0]) as engine:
        rows = engine.raw(ROWS)
        merge(server, server.table, "--deduplicate")
        expect(server.install(engine), "the install was refused")
        query = "SELECT count() FROM t WHERE v = 7 AND k BETWEEN 400 AND 799"
        expect_equal("rows", engine.text(query), "400")
        expect(server.install(engine, "--undo"), "the undo was refused")
        engine.raw("OPTIMIZE TABLE t FINAL")
        expect_equal("rows", (engine.text(query), engine.raw(ROWS)), ("800", rows))
        merge(server, server.table, "--deduplicate")
        expect(server.install(engine), "the install was refused")
        engine.raw("OPTIMIZE TABLE t FINAL")
        expect_refusal(server, engine, "--undo")
    (note,) = (
        note for note in server.json("check", server.root)["tables"][0]["notes"] if note["kind"] == "replaced_parts"
    )
    subprocess.run(
        note["commands"][0], shell=True, check=True, capture_output=True, env={"PATH": str(server.parts.binary.parent)}
    )
    expect(not (server.table / "parts_install").exists(), "the sources are still kept")
    expect_equal("rows", server.sql(COUNT), b"1000\n")


def two_disks_another_owner_and_another_file_system(server: Server) -> None:
    server.add_cold_disk()
    moves = (f"ALTER TABLE t MOVE PART '{part}' TO DISK 'cold'" for part in ("0_1_1_0", "0_3_3_0", "1_4_4_0"))
    table = PLAIN.replace("ORDER", "PARTITION BY k % 2 ORDER") + " SETTINGS storage_policy = 'tiered'"
    rows = server.sql(table, *FILL[:2], *moves, ROWS)
    owner = NOBODY if os.geteuid() == 0 else os.geteuid()
    subprocess.run(["chown", "-R", str(owner), server.root, server.home / "cold"], check=True)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as out:
        server.run("merge", server.table, "--output", out)
        server.run("install", out)
        expect_equal("owners", {path.stat().st_uid for path in server.home.glob("*/store/*/*/**/*")}, {owner})
        expect_equal("new parts on the cold disk", len(list(server.home.glob("cold/store/*/*/?_?_?_1"))), 2)
        server.expect_rows(server.table, rows)
        server.run("install", out, "--undo")
        expect_equal("parts after the undo", len(list(server.home.glob("*/store/*/*/?_?_?_?"))), 4)
        server.run("install", out)
    subprocess.run(["chown", "-R", str(os.geteuid()), server.root, server.home / "cold"], check=True)
    with server.running() as engine:
        expect_equal("rows and parts", (engine.raw(ROWS), active_parts(engine)), (rows, 2))


def pieces_that_share_a_directory(server: Server) -> None:
    with server.running(PLAIN.replace("ORDER", "PARTITION BY k % 3 ORDER"), *FILL) as engine:
        for partition in "012":
            server.run("merge", server.table, "--partition", partition, "--output", server.out)
        expect_install(server, engine, "--partition", "1")
        expect_equal("parts", active_parts(engine), 7)
        expect_install(server, engine)
        expect_equal("parts", active_parts(engine), 3)


CASES = [two_disks_another_owner_and_another_file_system]
BLIND = [
    no_query_sees_other_rows, a_merge_at_the_worst_moment, the_printed_command_works, a_dry_run_changes_nothing,
    a_client_of_another_server, a_signal_in_the_pause, table_moved_on, dropped_rows_do_not_come_back_unasked,
    same_names_other_rows, another_definition, a_damaged_copy, a_mutation_that_the_copy_did_not_show,
    a_later_mutation_still_applies, mutations_that_were_applied, a_mutation_that_was_killed, patches,
    newer_versions_stay_newer, a_source_too_large_to_detach, a_backup, a_backup_with_a_pending_delete,
    detached_rows_get_later_deletes, detached_rows_and_a_forgotten_delete, block_numbers_that_were_given_out_again,
    materialized_projection, salvage_of_an_active_part, salvage_of_a_part_that_will_not_load,
    salvage_of_a_detached_part, salvage_of_a_detached_part_of_the_same_name, salvage_of_a_part_that_has_been_restored,
    undo_and_clean, a_new_name_passes_over_no_mutation, pieces_that_share_a_directory,
]  # fmt: skip
