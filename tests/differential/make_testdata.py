#!/usr/bin/env python3
"""Have the reference engine write testdata/server from testdata/shop.sql."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from engine import Engine, statements

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


def main() -> None:
    server = TESTDATA / "server"
    shutil.rmtree(server, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch, Engine(scratch) as engine:
        # An Ordinary database needs no symlinks.
        setup = ["SET allow_deprecated_database_ordinary = 1", "CREATE DATABASE shop ENGINE = Ordinary", "USE shop"]
        for sql in setup + statements((TESTDATA / "shop.sql").read_text()):
            engine.raw(sql)
        for directory in ("data/shop", "metadata/shop"):
            shutil.copytree(engine.path / directory, server / directory, ignore=shutil.ignore_patterns("detached"))
        shutil.copy(engine.path / "metadata/shop.sql", server / "metadata")


if __name__ == "__main__":
    main()
