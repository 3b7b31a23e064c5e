"""Includes point one way, from a folder to those below it."""

import re
import unittest

from harness import ROOT

COMMANDS = "advise check diff export inspect materialize merge plan repair rewrite salvage snapshot".split()
# From the top. The commands are peers.
BELOW_COMMANDS = [
    "lib/install", "lib/query", "lib/build", "lib/scan", "lib/index", "lib/rows", "lib/table", "lib/schema", "lib/expr",
    "lib/sql", "lib/wording", "formats/part", "formats/codec", "formats/column", "formats/storage", "formats/base",
]  # fmt: skip
RANK = {"cli": 0} | {f"lib/{name}": 1 for name in COMMANDS} | {name: 2 + i for i, name in enumerate(BELOW_COMMANDS)}
PEERS = {
    ("lib/plan", "lib/snapshot"): "a snapshot stands in for the tables that a query is planned on",
    ("lib/advise", "lib/plan"): "advice is weighed by planning the queries with it",
    ("lib/inspect", "lib/plan"): "only planning the logged queries shows which projections and indexes they use",
    ("lib/materialize", "lib/check"): "only a check shows that a projection is stale",
    ("lib/repair", "lib/check"): "a repair mends what a check finds",
    ("lib/repair", "lib/materialize"): "it builds broken projections again",
    ("lib/repair", "lib/rewrite"): "it puts rows back in order",
    ("lib/repair", "lib/salvage"): "it saves what a broken part still holds",
    ("lib/salvage", "lib/check"): "a salvaged part is checked before it is published",
}


def folder_of(path):
    return "cli" if path.startswith("cli/") else "/".join(path.split("/")[:2])


def includes():
    for top in ("cli", "lib", "formats"):
        for file in (ROOT / top).rglob("*.*"):
            for included in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
                yield str(file.relative_to(ROOT)), included


class Includes(unittest.TestCase):
    def test_a_folder_includes_only_those_below_it(self):
        upward = [
            f"{file} includes {included}"
            for file, included in includes()
            if (pair := (folder_of(file), folder_of(included)))[0] != pair[1]
            and RANK[pair[0]] >= RANK[pair[1]]
            and pair not in PEERS
        ]
        self.assertEqual(upward, [])

    def test_every_exception_is_still_needed(self):
        self.assertLessEqual(set(PEERS), {(folder_of(file), folder_of(included)) for file, included in includes()})
