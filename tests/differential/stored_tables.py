"""What the situations of disks and of backups share."""

from __future__ import annotations

import json
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fixtures import expect, expect_equal
from server import Server


def said(server: Server, *args: object, exits: tuple[int, ...] = (0,)) -> str:
    """Both output streams."""
    done = server.parts.run(*args, exits=exits)
    return (done.stdout + done.stderr).decode()


def reads_and_merges(server: Server, path: Path, rows: bytes, *flags: object) -> None:
    for table in server.json("check", path, *flags)["tables"]:
        expect_equal("not checked", table["not_checked"], [])
    server.expect_rows(path, rows, *flags)
    shutil.rmtree(server.out, ignore_errors=True)
    server.run("merge", path, "--output", server.out, *flags)
    server.expect_rows(server.out, rows)


def reported(server: Server, path: Path, section: str, *flags: object, exits: tuple[int, ...] = (0,)) -> str:
    return json.dumps([table[section] for table in server.json("check", path, *flags, exits=exits)["tables"]])


def follow(server: Server, finding: Any) -> None:
    """Runs the commands of a finding of `check` as they are printed."""
    expect(bool(finding["commands"]), f"there is no command for: {finding['cause']}")
    for command in finding["commands"]:
        program, *arguments = shlex.split(command)
        expect_equal("the program", program, "parts")
        server.run(*arguments, exits=(0, 1) if arguments[0] == "salvage" else (0,))


def only(directory: Path, pattern: str) -> Path:
    (found,) = directory.glob(pattern)
    return found


def edit(file: Path, change: Callable[[bytes], bytes]) -> None:
    """Breaks any hard link first."""
    content = change(file.read_bytes())
    file.unlink()
    file.write_bytes(content)
