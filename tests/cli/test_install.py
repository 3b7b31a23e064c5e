"""What needs no server. tests/differential has the installs that ClickHouse judges."""

import json
import shutil
import signal
import subprocess

from harness import ROOT, PartsTest, digest, table
from test_faults import start_faulty

FORMAT_1 = ROOT / "testdata/install_1"


class Install(PartsTest):
    def setUp(self):
        super().setUp()
        self.cities, self.out = self.copy_table("cities"), self.scratch / "out"

    def active(self):
        return [part["name"] for part in self.json("inspect", self.cities)["tables"][0]["parts"] if part["active"]]

    def expect_parts(self, *names):
        self.assertEqual(self.active(), list(names))
        rows = (sorted(self.parts("cat", path).stdout.splitlines()) for path in (self.cities, table("cities")))
        self.assertEqual(*rows)

    def test_a_record_of_version_1_installs(self):
        shutil.copytree(FORMAT_1 / "output", self.out)
        self.parts("install", self.out, "--into", self.cities)
        self.expect_parts("all_1_2_1")

    def test_a_journal_of_version_1_is_undone(self):
        shutil.rmtree(self.cities)
        shutil.copytree(FORMAT_1 / "table", self.cities)
        self.parts("install", *self.cities.glob("parts_install/*"), "--undo")
        self.expect_parts("all_1_1_0", "all_2_2_0")

    def test_a_record_that_is_changed_or_of_a_later_version(self):
        self.parts("merge", self.cities, "--output", self.out)
        (record,) = self.out.glob(".install-*")
        text = record.read_text()
        cases = ((text[:-20], 3), (text.replace("all_2_2_0", "all_2_3_0"), 3), ("[" * 100000, 3),
                 (json.dumps(json.loads(text) | {"version": 2}), 4))
        for content, exits in cases:
            record.write_text(content)
            self.assertIn(record.name, self.parts("install", self.out, exits=exits).stderr)
        record.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        self.parts("install", self.out)
        self.expect_parts("all_1_2_1")

    def test_a_directory_without_a_record(self):
        self.parts("merge", self.cities, "--output", self.out)
        next(self.out.glob(".install-*")).unlink()
        self.assertIn("start with a dot", self.parts("install", self.out, exits=3).stderr)

    def test_one_run_at_a_time_and_no_server_meanwhile(self):
        self.parts("merge", self.cities, "--output", self.out)
        status = self.cities.parents[2] / "status"
        with start_faulty(["merge", self.cities, "--in-place"], int(signal.SIGSTOP), 3) as first:
            first.stderr.readline()
            try:
                self.assertIn("another run", self.parts("install", self.out, exits=4).stderr)
                self.assertEqual(subprocess.run(["flock", "--nonblock", status, "true"]).returncode, 1)
            finally:
                while first.poll() is None:
                    first.send_signal(signal.SIGCONT)
        self.assertEqual((first.returncode, status.exists()), (0, False))
        self.assertTrue(self.json("install", self.out)["tables"][0]["parts"][0]["was_there"])

    def test_an_error_at_each_call_leaves_work_that_the_printed_command_finishes(self):
        self.parts("merge", self.cities, "--output", self.out)
        before, halves = digest(self.out), 0
        for position in range(1, 1000):
            with start_faulty(["install", self.out], "error", position) as run:
                said = run.communicate(timeout=120)[1]
            if "injected a fault" not in said:
                break
            self.assertIn(run.returncode, (0, 3), said)
            if run.returncode:
                self.assertIn("each row once", said)
            findings = self.json("check", self.cities, exits=(0, 1))["tables"][0]["findings"]
            halves += len(findings)
            self.parts(*(findings[0]["commands"][0].split()[1:] if findings else ["install", self.out]))
            self.expect_parts("all_1_2_1")
            self.parts("install", self.out, "--undo")
            self.expect_parts("all_1_1_0", "all_2_2_0")
        self.assertGreater(halves, 1)
        self.assertEqual(digest(self.out), before)

    def test_a_signal_says_which_tables_have_changed(self):
        self.copy_table("totals")
        for position in range(1, 1000, 3):
            with start_faulty(["merge", self.cities.parents[2], "--in-place"], int(signal.SIGTERM), position) as run:
                said = run.communicate(timeout=120)[1]
            if self.active() == ["all_1_2_1"]:
                break
            self.assertIn("no part was written", said)
        self.assertIn("shop.cities: all_1_2_1", said)
