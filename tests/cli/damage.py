"""Ways to damage a part, also behind the back of its checksums."""

from __future__ import annotations

import shutil
from pathlib import Path


def flip(file: Path, at: int | None = None) -> None:
    data = bytearray(file.read_bytes())
    data[len(data) // 2 if at is None else at] ^= 0x10
    file.write_bytes(data)


def transplant(donor: Path, part: Path, *patterns: str) -> None:
    """Give a part some files of another. Its checksums go, so that only the content can show the fault."""
    for file in (file for pattern in patterns for file in donor.glob(pattern)):
        if file.is_dir():
            shutil.rmtree(part / file.name)
            shutil.copytree(file, part / file.name)
        else:
            shutil.copy(file, part)
    (part / "checksums.txt").unlink()
