"""Parts as servers after the reference engine write them, made here from the engine's own."""

from __future__ import annotations

import shutil
import struct
from pathlib import Path

from compare import same_table
from fixtures import expect, written_parts
from server import FILL, ROWS, Server, Situation

PROJECTED = "CREATE TABLE t (k UInt32, v UInt32, PROJECTION p (SELECT max(v))) ENGINE = MergeTree ORDER BY k"


def pack(directory: Path) -> None:
    """Move the files of a part into its data.packed, and those of each projection into its own."""
    files = sorted(file for file in directory.iterdir() if file.is_file())
    offset, index = 9 + sum(17 + len(file.name) for file in files), struct.pack("<BQ", 0, len(files))
    for file in files:
        index += bytes([len(file.name)]) + file.name.encode() + struct.pack("<QQ", offset, file.stat().st_size)
        offset += file.stat().st_size
    (directory / "data.packed").write_bytes(index + b"".join(file.read_bytes() for file in files))
    for file in files:
        file.unlink()
    for projection in directory.glob("*.proj"):
        pack(projection)


def packed_parts(server: Server) -> None:
    rows = server.sql(f"{PROJECTED} SETTINGS min_bytes_for_wide_part = 0", *FILL, ROWS)
    copy = shutil.copytree(server.root, server.home / "copy", symlinks=True) / "data/d/t"
    pack(copy / "all_1_1_0")
    pack(copy / "all_3_3_0")
    server.run("check", copy)
    server.expect_rows(copy, rows)
    server.run("merge", copy, "--output", server.out)
    with server.running("OPTIMIZE TABLE t FINAL") as engine:
        same_table(engine, written_parts(server.out), [])

    packed = copy / "all_1_1_0/data.packed"
    whole = packed.read_bytes()
    for content in (whole[:-1], whole[:12] + bytes(len(whole) - 12)):
        packed.write_bytes(content)
        server.run("check", copy, exits=(1,))


def newer_checksums(server: Server) -> None:
    server.sql(PROJECTED, *FILL)
    checksums = server.table / "all_2_2_0/checksums.txt"
    checksums.write_bytes(checksums.read_bytes().replace(b"version: 4", b"version: 5"))
    expect(b"version 5" in server.run("check", server.table, exits=(4,)), "the report does not name the version")
    server.run("merge", server.table, "--output", server.out, exits=(4,))


CASES: list[Situation] = [packed_parts, newer_checksums]
