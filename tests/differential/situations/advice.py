"""What `check` advises for detached and covered parts and for mutations, followed to the letter."""

from __future__ import annotations

import shutil
import time
from typing import Any

from fixtures import expect, expect_equal
from server import FILL, PLAIN, ROWS, Server
from stored_tables import edit, follow

SMALL_BLOCKS = f"{PLAIN} SETTINGS index_granularity = 100, min_bytes_for_wide_part = 0, min_compress_block_size = 1"
COUNT = "SELECT count(), uniqExact(k) FROM t"


def notes(server: Server, kind: str, *flags: object) -> dict[str, Any]:
    (table,) = server.json("check", server.table, *flags, cwd=server.home)["tables"]
    return {note["part"] or note["file"]: note for note in table["notes"] if note["kind"] == kind}


def follow_all_offers(server: Server) -> None:
    for note in notes(server, "detached_part").values():
        if note["commands"]:
            follow(server, note)
    expect(not any(note["commands"] for note in notes(server, "detached_part").values()), "rows are offered twice")


def add_chosen_rows(server: Server, part: object, condition: str) -> None:
    schema = server.root / "metadata/d/t.sql"
    server.run("rewrite", part, "--schema", schema, "--to", schema, "--where", condition, "--output", server.out)
    server.run("install", server.out, "--into", server.table, "--install-as", "newest")


def detached_before_its_neighbours_merged(server: Server) -> None:
    rows = server.sql(PLAIN, *FILL, ROWS)
    (server.table / "all_2_2_0").rename(server.table / "detached/all_2_2_0")
    shutil.copytree(server.table / "detached/all_2_2_0", server.table / "detached/all_2_2_0_try1")
    shutil.copytree(server.table / "all_1_1_0", server.table / "detached/ignored_all_1_1_0")
    server.sql("OPTIMIZE TABLE t FINAL")
    expect(not any(note["commands"] for note in notes(server, "detached_part", "--quick").values()), "unread rows")
    found = notes(server, "detached_part")
    expect_equal("duplicates", [note["part"] for note in found.values() if note.get("duplicates_rows")],
                 ["detached/ignored_all_1_1_0"])
    follow_all_offers(server)
    expect_equal("rows", server.sql(ROWS), rows)


def detached_and_damaged(server: Server) -> None:
    server.sql(SMALL_BLOCKS, *FILL)
    part = (server.table / "all_3_3_0").rename(server.table / "detached/broken_all_3_3_0")
    edit(part / "v.bin", lambda content: content[:30] + b"x" + content[31:])
    follow_all_offers(server)
    expect_equal("rows", server.sql(COUNT), b"2900\t2900\n")


def detached_and_in_another_order(server: Server) -> None:
    other = PLAIN.replace("TABLE t", "TABLE other").replace("ORDER BY k", "ORDER BY v")
    server.sql(PLAIN, FILL[0], other, "INSERT INTO other SELECT 5000 - number, number FROM numbers(1000)")
    shutil.copytree(server.root / "data/d/other/all_1_1_0", server.table / "detached/all_7_7_0")
    follow_all_offers(server)
    expect_equal("rows", server.sql(f"{COUNT} WHERE k BETWEEN 900 AND 4100"), b"200\t200\n")


def detached_with_some_rows_of_its_own(server: Server) -> None:
    server.sql(PLAIN, *FILL[:2], "OPTIMIZE TABLE t FINAL")
    part = (server.table / "all_1_2_1").rename(server.table / "detached/all_1_2_1")
    for covered in server.table.glob("all_*"):
        shutil.rmtree(covered)
    server.sql(FILL[0])
    (note,) = notes(server, "detached_part").values()
    expect("1,000 of the 2,000" in note["cause"] and "only copy" in note["remedy"] and not note["commands"], str(note))
    add_chosen_rows(server, part, "k >= 1000")
    expect_equal("rows", server.sql(COUNT), b"2000\t2000\n")


def older_versions_are_not_offered(server: Server) -> None:
    server.sql(PLAIN.replace("MergeTree", "SummingMergeTree"), FILL[0], FILL[0])
    shutil.copytree(min(server.table.glob("all_*")), server.table / "detached/ignored_all_1_1_0")
    rows = server.sql("OPTIMIZE TABLE t FINAL", ROWS)
    expect("later versions" in notes(server, "detached_part")["detached/ignored_all_1_1_0"]["cause"], "no doubt")
    follow_all_offers(server)
    expect_equal("rows", server.sql(ROWS), rows)


def covered_by_a_mistaken_delete(server: Server) -> None:
    rows = server.sql(PLAIN, FILL[0], ROWS)
    shutil.copytree(server.table / "all_1_1_0", server.home / "kept")
    server.sql("ALTER TABLE t DELETE WHERE k > 9 SETTINGS mutations_sync = 2")
    shutil.copytree(server.home / "kept", server.table / "all_1_1_0", dirs_exist_ok=True)
    note = notes(server, "covered_rows")["all_1_1_0"]
    expect("990 rows" in note["cause"] and not notes(server, "covered_parts"), str(note))
    follow(server, note)
    shutil.rmtree(server.table / "all_1_1_0")
    add_chosen_rows(server, next(server.home.glob("recovered/*/*/all_*")), "k > 9")
    expect_equal("rows", server.sql(ROWS), rows)


def covered_by_a_merge(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    hidden = (server.table / "all_2_2_0").rename(server.home / "all_2_2_0")
    server.run("merge", server.table, "--in-place")
    expect_equal("parts with rows of their own", list(notes(server, "covered_rows")), [])
    hidden.rename(server.table / "all_2_2_0")
    expect_equal("parts with rows of their own", list(notes(server, "covered_rows")), ["all_2_2_0"])


def mutations_that_cannot_finish(server: Server) -> None:
    changes = "DELETE WHERE k IN (SELECT k FROM gone)", "DELETE WHERE k < 500", "DELETE WHERE intDiv(1, k - 700)"
    for stuck in (changes[0], changes[2]):
        server.sql("DROP TABLE IF EXISTS t SYNC", PLAIN, FILL[0], "CREATE TABLE gone AS t", "SYSTEM STOP MERGES t",
                   f"ALTER TABLE t {stuck}", f"ALTER TABLE t {changes[1]}", "DROP TABLE gone SYNC")
        found = notes(server, "pending_changes")
        expect_equal("stuck", [name for name, note in found.items() if "no server can" in note["cause"]],
                     ["mutation_2.txt"])
        remedy = found["mutation_2.txt"]["remedy"]
        with server.running(remedy[remedy.index("KILL MUTATION"):]) as engine:
            for _ in range(600):
                if engine.text("SELECT countIf(NOT is_done) FROM system.mutations") == "0":
                    break
                time.sleep(0.1)
            expect_equal("rows", engine.text(COUNT), "500\t500")


def an_unknown_file_stays_in_its_part(server: Server) -> None:
    server.sql(PLAIN, FILL[0])
    for name in ("later_record.rbm", "count.txt.bak"):
        (server.table / "all_1_1_0" / name).write_text("x")
    server.run("repair", server.table)
    expect_equal("files", [file.name for file in server.table.glob("all_1_1_0/*.[br][ab][km]")], ["later_record.rbm"])
    expect_equal("rows", server.sql(COUNT), b"1000\t1000\n")


CASES = [
    detached_before_its_neighbours_merged, detached_and_damaged, detached_and_in_another_order,
    detached_with_some_rows_of_its_own, older_versions_are_not_offered, covered_by_a_mistaken_delete,
    covered_by_a_merge, mutations_that_cannot_finish, an_unknown_file_stays_in_its_part,
]  # fmt: skip
