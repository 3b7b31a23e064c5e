"""Backups as BACKUP writes them: directories, archives and incremental chains."""

from __future__ import annotations

import shutil
import zipfile
from pathlib import Path

from engine import EngineError
from fixtures import Failure, expect, expect_equal
from server import FILL, PLAIN, ROWS, Server
from stored_tables import edit, reads_and_merges, reported, said

# Its files are too large to be kept by the first pass over an archive.
LARGE = [f"INSERT INTO t SELECT number * 3 + {i}, intHash32(number) FROM numbers(5000)" for i in range(3)]
LOG = "CREATE TABLE log (k UInt64) ENGINE = Log", "INSERT INTO log SELECT intHash64(number) FROM numbers(1000)"


def to(server: Server, name: str) -> str:
    return f"File('{server.home}/{name}')"


def archives(server: Server) -> None:
    names = "b.tar", "b.tar.gz", "b.tar.zst", "b.tar.xz", "b.tar.bz2"
    backups = [f"BACKUP DATABASE d TO {to(server, name)}" for name in (*names, "b")]
    hashed = f"BACKUP DATABASE d TO {to(server, 'hashed.tar.gz')} SETTINGS data_file_name_generator = 'checksum'"
    rows = server.sql(PLAIN, *LARGE, *LOG, *backups, hashed, ROWS)
    # This build of the engine writes no zip files; a server's holds the same paths as a directory.
    shutil.make_archive(str(server.home / "b"), "zip", server.home / "b")
    shutil.make_archive(str(server.home / "enclosed"), "gztar", server.home, "b")
    for name in (*names, "hashed.tar.gz", "b.zip", "enclosed.tar.gz"):
        reads_and_merges(server, server.home / name, rows)
    part = server.run("cat", server.home / "b.tar.zst/data/d/t/all_2_2_0")
    expect_equal("a part in an archive", part, server.run("cat", server.table / "all_2_2_0"))

    for name in (*names, "b.zip"):
        edit(server.home / name, lambda content: content[: len(content) * 2 // 3])
        server.run("check", server.home / name, exits=(1,))
        server.run("cat", server.home / name, exits=(3,))


def incremental_chain(server: Server) -> None:
    (server.home / "made").mkdir()
    full, second, third = (to(server, f"made/{name}") for name in ("full.tar.gz", "second", "third"))
    steps = [PLAIN, *LOG, LARGE[0], f"BACKUP DATABASE d TO {full}"]
    steps += [LARGE[1], LOG[1], f"BACKUP DATABASE d TO {second} SETTINGS base_backup = {full}"]
    steps += [LARGE[2], LOG[1], f"BACKUP DATABASE d TO {third} SETTINGS base_backup = {second}"]
    rows = server.sql(*steps, f"BACKUP DATABASE d TO {to(server, 'stranger')}", ROWS)
    reads_and_merges(server, server.home / "made/third", rows)
    moved = (server.home / "made").rename(server.home / "moved")
    server.expect_rows(moved / "third", rows)

    renamed = (moved / "second").rename(server.home / "renamed")
    (server.home / "stranger").rename(moved / "second")
    expect("--base-backup" in said(server, "check", moved / "third", exits=(3,)), "another backup passes for the base")
    bases = "--base-backup", moved / "full.tar.gz", "--base-backup", renamed
    reads_and_merges(server, moved / "third", rows, *bases)
    (renamed / "data/d/t/all_2_2_0/data.bin").unlink()
    expect("all_2_2_0" in reported(server, moved / "third", "findings", *bases, exits=(1,)), "the base is not checked")


def restores(server: Server, backup: Path) -> bool:
    with server.running("DROP DATABASE IF EXISTS again SYNC") as engine:
        try:
            engine.raw(f"RESTORE DATABASE d AS again FROM File('{backup}')")
        except EngineError:
            return False
    return True


def what_restore_rejects(server: Server) -> None:
    sound, backup = server.home / "sound", server.home / "backup"
    server.sql(PLAIN, *FILL, *LOG, f"BACKUP DATABASE d TO {to(server, 'sound')}")
    server.run("check", sound)
    expect(restores(server, sound), "the sound backup does not restore")
    for file in ("metadata/d.sql", "data/d/log/k.bin", "data/d/t/all_1_1_0/default_compression_codec.txt", ".backup"):
        shutil.rmtree(backup, ignore_errors=True)
        shutil.copytree(sound, backup)
        (backup / file).unlink()
        expect(Path(file).name in reported(server, backup, "findings", exits=(1,)), f"{file} is not named")
        if restores(server, backup):
            raise Failure(f"RESTORE does without {file}")
    for file in ("metadata/d/log.sql", "data/d/log/k.bin"):
        shutil.copytree(sound, backup, dirs_exist_ok=True)
        edit(backup / file, lambda content: content[:-1] + bytes([content[-1] ^ 1]))
        expect("checksum" in reported(server, backup, "findings", exits=(1,)), f"a changed {file} passes")
    edit(backup / ".backup", lambda content: content[:-20])
    server.run("check", backup, exits=(1,))


def equal_tables(server: Server) -> None:
    """A backup stores equal files once, so the second table has no directory."""
    twin = "CREATE TABLE u AS t", "INSERT INTO u SELECT * FROM t"
    rows = server.sql(PLAIN, FILL[0], *twin, f"BACKUP DATABASE d TO {to(server, 'backup')}", ROWS)
    for name in "tu":
        reads_and_merges(server, server.home / "backup/data/d" / name, rows)


def member_larger_than_listed(server: Server) -> None:
    server.sql(PLAIN, LARGE[0], f"BACKUP TABLE t TO {to(server, 'b')}")
    with zipfile.ZipFile(server.home / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (path for path in (server.home / "b").rglob("*") if path.is_file()):
            padding = bytes(1 << 20) if file.name == "data.bin" else b""
            archive.writestr(str(file.relative_to(server.home / "b")), file.read_bytes() + padding)
    expect("the backup lists" in said(server, "cat", server.home / "b.zip", exits=(3,)), "the size is not compared")


def one_bad_entry(server: Server) -> None:
    other = "CREATE TABLE u AS t", "INSERT INTO u VALUES (1, 2)"
    rows = server.sql(PLAIN, *FILL, *other, f"BACKUP DATABASE d TO {to(server, 'b')}", ROWS)
    index = server.home / "b/.backup"
    sound, entry = index.read_text(), "<name>data/d/u/all_1_1_0/data.bin</name><size>"
    for bad in (entry + "x", entry.replace("data/d", "../d")):
        index.write_text(sound.replace(entry, bad))
        expect(not restores(server, index.parent), "RESTORE takes the entry")
        server.expect_rows(index.parent / "data/d/t", rows)
        server.run("cat", index.parent / "data/d/u", exits=(3,))
        expect_equal("tables", len(server.json("check", index.parent, exits=(1,))["tables"]), 2)


def embedded_and_uploaded(server: Server) -> None:
    """clickhouse-backup moves the files of data/ to shadow/, as its source has it."""
    rows = server.sql(PLAIN, *FILL, f"BACKUP DATABASE d TO {to(server, 'b')}", ROWS)
    for layout in ("by_part", "by_size", "directory"):
        backup = Path(shutil.copytree(server.home / "b", server.home / layout))
        (backup / "metadata.json").write_text('{"tags": "embedded", "tables": [{"database": "d", "table": "t"}]}')
        server.run("check", backup)
        (shadow := backup / "shadow/d/t").mkdir(parents=True)
        data = (backup / "data/d/t").rename(shadow / "backup_disk")
        if layout != "directory":
            for i, part in enumerate(sorted(data.iterdir())):
                name = f"backup_disk_{part.name if layout == 'by_part' else i + 1}"
                shutil.make_archive(str(shadow / name), "gztar", data, part.name)
            shutil.rmtree(data)
        reads_and_merges(server, backup, rows)
        last = max(shadow.rglob("*.gz" if layout != "directory" else "data.bin"))
        last.unlink()
        server.run("check", backup, exits=(1,))


CASES = [
    archives, incremental_chain, what_restore_rejects, equal_tables, member_larger_than_listed, one_bad_entry,
    embedded_and_uploaded,
]  # fmt: skip
