"""What the command-line tests share: the program, the sample tables, and a private copy of them."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PARTS = Path(os.environ.get("PARTS", ROOT / "build/parts"))
SERVER = ROOT / "testdata/server"
# An emulator takes so long to start the program that the sweeps try only one case in this many.
SWEEP_STEP = 24 if "PARTS_EMULATED" in os.environ else 1

Exits = int | tuple[int, ...]


def table(name: str, server: Path = SERVER) -> Path:
    """The directory of a table of testdata/shop.sql."""
    return server / "data/shop" / name


def digest(root: Path) -> dict[str, str]:
    """A hash for every file below a directory."""
    hashes = {}
    for directory, _, names in os.walk(root):
        for name in names:
            with open(path := f"{directory}/{name}", "rb") as file:
                hashes[path.removeprefix(f"{root}/")] = hashlib.sha256(file.read()).hexdigest()
    return hashes


class PartsTest(unittest.TestCase):
    """`scratch` is an empty directory that lasts for one test."""

    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def copy_table(self, name: str) -> Path:
        """A copy that may be changed, in a data root of its own."""
        server = self.scratch / "server"
        shutil.copytree(SERVER / "metadata", server / "metadata", dirs_exist_ok=True)
        shutil.copytree(table(name), table(name, server))
        return table(name, server)

    def parts(self, *args: object, exits: Exits = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        options.setdefault("env", {**os.environ, "TZ": "UTC"})
        command = [str(PARTS), *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120, **options)
        self.assertIn(done.returncode, (exits,) if isinstance(exits, int) else exits, f"{command}\n{done.stderr}")
        return done

    def json(self, *args: object, exits: Exits = 0) -> Any:
        return json.loads(self.parts(*args, "--format", "json", exits=exits).stdout)
