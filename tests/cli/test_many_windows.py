"""A merge long enough for its threads to overlap. CI also runs it under ThreadSanitizer."""

import shutil

from harness import PartsTest, digest

COPIES = 40


class ManyWindows(PartsTest):
    def test_threads_change_no_byte_and_no_row(self):
        events = self.copy_table("events")
        source = events / "202601_2_2_0"
        copies = [shutil.copytree(source, events / f"202601_{block}_{block}_0") for block in range(100, 100 + COPIES)]
        expected = sorted(self.parts("cat", source, "--columns", "ts,city").stdout.splitlines() * COPIES)
        written = []
        for algorithm, threads in (("horizontal", 1), ("horizontal", 4), ("vertical", 4)):
            out = self.scratch / f"{algorithm}{threads}"
            self.parts("merge", *copies, "--algorithm", algorithm, "--threads", threads, "--output", out, "--no-fsync")
            written.append(digest(out))
            rows = self.parts("cat", out, "--columns", "ts,city", "--threads", 4).stdout.splitlines()
            self.assertEqual(sorted(rows), expected)
        self.assertEqual(written[0], written[1])
