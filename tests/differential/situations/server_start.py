"""`check` does not pass a data root on which the engine fails to start or has lost a table, and its remedies work."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import engine
from fixtures import expect, expect_equal
from server import FILL, PLAIN, Server
from stored_tables import follow, said

ALL_ROWS = "3000"
OTHERS = "CREATE TABLE u AS t", "CREATE VIEW v AS SELECT 1", "SELECT 1"


def rows_at_start(root: Path) -> str:
    """In a process of its own and on a copy, since a start that fails may abort, and one that succeeds tidies up."""
    copy = root.with_name("trial")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(root, copy, symlinks=True)
    command = [sys.executable, engine.__file__, "--path", str(copy), "SELECT count() FROM d.t WHERE NOT ignore(*)"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()


def only_finding(server: Server, words: str, root: Path | None = None) -> Any:
    root = root or server.root
    expect(rows_at_start(root) != ALL_ROWS, f"the engine has all rows in spite of '{words}'")
    (finding,) = (item for table in server.json("check", root, exits=(1,))["tables"] for item in table["findings"])
    expect(words in finding["cause"], f"'{words}' is not in: {finding['cause']}")
    return finding


def expect_sound(server: Server, root: Path | None = None) -> None:
    server.run("check", root or server.root)
    expect_equal("rows", rows_at_start(root or server.root), ALL_ROWS)


def files_that_do_not_belong_in_metadata(server: Server) -> None:
    server.sql(PLAIN, *FILL, *OTHERS)
    metadata = server.root / "metadata"
    for original, copy, words in (
        ("d/t.sql", "d/t.sql.orig", "does not start with this"), ("d/t.sql", "d/a.sql", "same UUID"),
        ("d/t.sql", "d/t_old.sql", "same UUID"), ("d/v.sql", "d/w.sql", "same UUID"), ("d.sql", "e.sql", "same UUID"),
    ):  # fmt: skip
        shutil.copy(metadata / original, metadata / copy)
        Path(only_finding(server, words)["file"]).rename(server.home / "moved")
        expect(not (metadata / copy).exists(), f"the original is blamed, and not {copy}")
    for harmless in ("d/t.sql.bak", "d/.t.sql.swp", "d/x.sql.tmp", "notes.txt"):
        shutil.copy(metadata / "d/t.sql", metadata / harmless)
    shutil.copytree(metadata / "d", metadata / "d_copy")
    expect_sound(server)
    expect_equal("names", [table["name"] for table in server.json("check", server.root)["tables"]], ["d.t", "d.u"])


def what_has_gone_missing(server: Server) -> None:
    server.sql(PLAIN, *FILL, *OTHERS)
    for lost, words in (
        (server.table.resolve(), "its directory is missing"), (server.root / "metadata/d/t.sql", "no definition"),
        (server.root / "metadata/d.sql", "database's definition is missing"),
    ):  # fmt: skip
        kept = lost.rename(server.home / "kept")
        only_finding(server, words)
        kept.rename(lost)
    view = server.root / "metadata/d/v.sql"
    view.write_text("")
    only_finding(server, "blank")
    view.unlink()
    server.table.unlink()
    expect_sound(server)
    expect_equal("tables without links", len(server.json("inspect", server.root / "data/d")["tables"]), 2)


def a_root_copied_through_its_links(server: Server) -> None:
    server.sql(PLAIN, *FILL, *OTHERS)
    (server.root / "preprocessed_configs/config.xml").unlink()
    copy = Path(shutil.copytree(server.root, server.home / "copy"))
    server.run("merge", copy / "data/d/t", "--in-place", exits=(4,))
    Path(only_finding(server, "in the place of a link", copy)["file"]).rename(server.home / "moved")
    expect_sound(server, copy)
    expect_equal("tables", len(server.json("check", copy)["tables"]), 2)
    shutil.rmtree(next(copy.glob("store/*/*/all_2_2_0")))
    only_finding(server, "lacks some of these parts", copy)


def what_only_a_server_can_judge(server: Server) -> None:
    server.sql(PLAIN, *FILL, "ALTER TABLE t DELETE WHERE k = 9999 SETTINGS mutations_sync = 1")
    for file, old, new in (
        (server.root / "metadata/d/t.sql", "SETTINGS ", "SETTINGS later_knob = 1, "),
        (server.root / "metadata/d/t.sql", "ORDER BY k", "ORDER BY j"),
        (server.table / "mutation_4.txt", "DELETE", "DELETG"),
    ):
        sound = file.read_text()
        file.write_text(sound.replace(old, new))
        expect(rows_at_start(server.root) != ALL_ROWS, f"the engine starts with {new}")
        text = said(server, "check", server.root, exits=(4,))
        expect(file.name in text and "No damage in" not in text, f"{new} passes: {text}")
        server.run("check", server.root, "--allow-partial")
        file.write_text(sound)


def mutation_files_that_do_not_load(server: Server) -> None:
    server.sql(PLAIN, *FILL, "ALTER TABLE t DELETE WHERE k = 9999 SETTINGS mutations_sync = 1")
    sound = (server.table / "mutation_4.txt").read_text()
    for name, text in (
        ("mutation_4.txt", sound.replace("format", "dormat")), ("mutation_4.txt", sound + "\n"),
        ("mutation_4.txt.bak", sound), ("mutation_x.txt", sound),
    ):  # fmt: skip
        (server.table / "mutation_4.txt").write_text(sound)
        (server.table / name).write_text(text)
        follow(server, only_finding(server, "the table does not load"))
        expect_sound(server)


def one_bit_in_a_type(server: Server) -> None:
    server.sql(PLAIN.replace("v UInt32", "v UInt32, t DateTime64(3, 'UTC') MATERIALIZED k"), *FILL)
    file = server.table / "all_2_2_0/columns.txt"
    for old, new in (("version: 1", "version: 3"), ("`v` UI", "`v` TI"), ("`v` UI", "`v` uI"), ("UTC", "UTB")):
        file.write_text(file.read_text().replace(old, new))
        follow(server, only_finding(server, "one bit"))
        expect_sound(server)
    file.write_text(file.read_text().replace("(3", "(2"))
    expect("one bit" in " ".join(said(server, "check", server.root, exits=(1,)).split()), "another scale passes")


def what_lies_beside_the_table(server: Server) -> None:
    server.sql(PLAIN, *FILL, "ALTER TABLE t FREEZE WITH NAME 'monday'", "ALTER TABLE t DETACH PART 'all_2_2_0'")
    notice = server.parts.run("cat", server.root).stderr.decode()
    expect("1 part in detached/" in notice and "monday" in notice, f"cat says only: {notice}")
    expect("monday" in said(server, "check", server.root), "check does not say that it left out the copy")


CASES = [
    files_that_do_not_belong_in_metadata, what_has_gone_missing, a_root_copied_through_its_links,
    what_only_a_server_can_judge, mutation_files_that_do_not_load, one_bit_in_a_type, what_lies_beside_the_table,
]  # fmt: skip
