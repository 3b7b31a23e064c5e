"""Every file of some sample parts is flipped, cut, emptied and removed in turn."""

import json
import os
import random
import resource
import shutil
import sys
from collections import Counter

from damage import flip
from harness import SWEEP_STEP, PartsTest

SAMPLES = (("events", "202601_2_2_0"), ("indexed", "all_2_2_0"), ("kinds", "all_2_2_0"), ("totals", "all_1_1_1"))
# No checksum covers these, so damage to them can go unnoticed.
UNGUARDED = {"columns.txt", "columns_substreams.txt", "default_compression_codec.txt", "metadata_version.txt"}
# Without these, the columns of a compact part cannot be found in data.bin.
COMPACT_LAYOUT = {"data.cmrk4", "columns_substreams.txt"}


def holds_rows(part, file):
    """The others follow from the rows, so by parts-salvage(1) their damage costs none."""
    return file.parent == part and (file.suffix == ".bin" or file.name in COMPACT_LAYOUT)


def cap_memory():
    # A sanitizer reserves terabytes, and has a limit of its own.
    if "PARTS_SANITIZED" not in os.environ:
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


def damaged_versions(file, chance):
    sound = file.read_bytes()
    harms = {
        "flip": lambda: flip(file, chance.randrange(len(sound))),
        "cut": lambda: os.truncate(file, chance.randrange(len(sound))),
        "empty": lambda: os.truncate(file, 0),
        "remove": file.unlink,
    }
    for name, harm in harms.items():
        if sound or name == "remove":
            harm()
            yield name
            file.write_bytes(sound)


class DamageSweep(PartsTest):
    def capped(self, *args, exits):
        done = self.parts(*args, "--threads", 2, exits=exits, preexec_fn=cap_memory)
        self.assertNotIn("out of memory", done.stderr)
        return done

    def rows(self, part):
        return self.parts("cat", part).stdout.split("\n")[:-1]

    def assert_is_found_and_contained(self, part, file, how, sound_rows):
        self.capped("inspect", part, "--columns", "--files", "--marks", exits=(0, 1))
        report = self.capped("check", part, exits=(0, 1) if file.name in UNGUARDED else 1)
        if file.name not in UNGUARDED:
            self.assertIn(str(file.relative_to(part)), report.stdout)
        out = self.scratch / "out"
        shutil.rmtree(out, ignore_errors=True)
        if how == "flip":
            # An unguarded file may then name a type or a codec that a newer server could have.
            may_refuse = file.name in UNGUARDED | COMPACT_LAYOUT
        else:
            may_refuse = holds_rows(part, file)
        salvage = ["salvage", part, "--output", out, "--no-fsync", "--format", "json"]
        done = self.capped(*salvage, exits=(0, 1, 3, 4) if may_refuse else (0, 1))
        saved = [row for new in out.glob("*_*_*") for row in self.rows(new)]
        self.assertLessEqual(Counter(saved), Counter(sound_rows))
        if done.returncode in (0, 1):
            self.assertEqual(len(saved), len(sound_rows) - json.loads(done.stdout)["lost_rows"])
            self.assertTrue(holds_rows(part, file) or saved == sound_rows)

    def test_each_fault_is_a_finding_and_salvage_keeps_what_is_whole(self):
        chance, files, faults = random.Random(1), 0, 0
        for table, name in SAMPLES:
            part = self.copy_table(table) / name
            sound_rows = self.rows(part)
            for file in sorted(f for f in part.rglob("*") if f.is_file())[::SWEEP_STEP]:
                files += 1
                for how in damaged_versions(file, chance):
                    faults += 1
                    with self.subTest(f"{how} {table}/{name}/{file.relative_to(part)}"):
                        self.assert_is_found_and_contained(part, file, how, sound_rows)
        print(f"{faults} faults in {files} files", file=sys.stderr)
