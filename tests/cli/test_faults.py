"""A fault at each call that changes the disk, in turn: see tests/faults/failing_calls.cpp."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, SWEEP_STEP, PartsTest, digest, table

FAULTY = Path(os.environ.get("PARTS_FAULTY", ROOT / "build/tests/parts_faulty"))
SIGNALS = (int(signal.SIGKILL), int(signal.SIGINT), int(signal.SIGTERM))
# At which calls each fault is tried. The last three take the same paths as the first two.
STRIDES = {"error": 1, SIGNALS[0]: 1, "full": 3, SIGNALS[1]: 4, SIGNALS[2]: 5}
# Thousands of runs sync their files, which costs nothing in memory.
tempfile.tempdir = "/dev/shm"
WIDE = ["--setting", "min_bytes_for_wide_part=0"]


def start_faulty(args, fault, position):
    env = {**os.environ, "PARTS_FAULT": str(fault), "PARTS_FAULT_AT": str(position)}
    # A job that a shell starts in the background inherits an ignored SIGINT.
    command = ["env", "--default-signal=INT", FAULTY, *map(str, args)]
    return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def contents(directory):
    return {entry.name: digest(entry) if entry.is_dir() else entry.read_bytes() for entry in directory.glob("*")}


class Faults(PartsTest):
    def sweep(self, args, source, out):
        """`out` gains parts, and may be `source` itself."""
        sources, start = {entry.name: digest(entry) for entry in source.glob("*")}, contents(out)
        self.parts(*args)
        finished = contents(out)
        injected = 0
        for fault, stride in STRIDES.items():
            for position in itertools.count(1, stride * SWEEP_STEP):
                for name in contents(out).keys() - start.keys():
                    shutil.rmtree(out / name) if (out / name).is_dir() else (out / name).unlink()
                with start_faulty(args, fault, position) as run:
                    said = run.communicate(timeout=120)[1]
                if "injected a fault" not in said:
                    break
                injected += 1
                case = f"{fault} at call {position}: {said}"
                left = contents(out)
                whole = {name: files for name, files in left.items() if not name.startswith("tmp_")}
                self.assertEqual(whole, {name: finished.get(name) for name in whole}, case)
                self.assertEqual(sources, {name: digest(source / name) for name in sources}, case)
                if fault in SIGNALS:
                    self.assertIn(run.returncode, (-fault,) if fault == signal.SIGKILL else (-fault, 0), case)
                else:
                    # A file that cannot be linked is copied, and a directory that exists need not be made.
                    self.assertIn(run.returncode, (0, 3) if "in link" in said or "in mkdir" in said else (3,), case)
                    self.assertEqual(left.keys(), whole.keys(), case)
                if whole != finished:
                    self.parts(*args)
                    self.assertEqual(contents(out), finished, case)
            self.assertGreater(position, 10)
        print(f"{injected} faults injected", file=sys.stderr)

    def sweep_output(self, command, source, *options):
        out = self.scratch / "out"
        self.sweep([command, source, "--output", out, *options], source, out)

    def test_vertical_merge_into_a_wide_part(self):
        self.sweep_output("merge", self.copy_table("cities"), "--algorithm", "vertical", *WIDE)

    def test_merge_in_place_that_builds_a_projection(self):
        source = self.copy_table("visits")
        self.sweep(["merge", source, "--in-place", "--setting", "materialize_projections_on_merge=1"], source, source)

    def test_materialize(self):
        self.sweep_output("materialize", self.copy_table("visits") / "all_1_1_0", "--projection", "by_city")

    def test_salvage(self):
        self.sweep_output("salvage", self.copy_table("cities") / "all_1_1_0")

    def test_a_second_run_does_not_harm_one_that_is_under_way(self):
        self.parts("merge", table("cities"), "--output", self.scratch / "alone")
        for position in itertools.count(1, SWEEP_STEP):
            out = self.scratch / f"shared{position}"
            args = ["merge", table("cities"), "--output", out]
            with start_faulty(args, int(signal.SIGSTOP), position) as first:
                state = os.waitid(os.P_PID, first.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code
                try:
                    second = self.parts(*args, exits=(0, 3, 4))
                finally:
                    first.send_signal(signal.SIGCONT)
                first.communicate(timeout=120)
            self.assertIn(0, (first.returncode, second.returncode))
            self.assertEqual(contents(out), contents(self.scratch / "alone"))
            if state != os.CLD_STOPPED:
                break
        self.assertGreater(position, 10)
