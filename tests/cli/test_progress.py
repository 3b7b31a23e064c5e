"""The progress bar of a merge, on a terminal."""

import fcntl
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
import time

from harness import PARTS, PartsTest


class Progress(PartsTest):
    def bars(self, *args, columns):
        """Each line that is drawn. The program is held up again and again, since it draws ten times a second."""
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        command = [PARTS, *args, "--threads", "1", "--no-fsync"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as process:
            for _ in range(40):
                time.sleep(0.003)
                process.send_signal(signal.SIGSTOP)
                time.sleep(0.11 if process.poll() is None else 0)
                process.send_signal(signal.SIGCONT)
            self.assertEqual(process.wait(), 0)
        os.write(terminal, b"end")
        os.close(terminal)
        drawn = b""
        while not drawn.endswith(b"end"):
            drawn += os.read(master, 1 << 16)
        return re.findall(r"\r(\[.*?)\x1b\[K", drawn.decode())

    def test_one_bar_covers_all_tables_and_fits_the_terminal(self):
        for name, partition, source in (("events", "202601", "202601_2_2_0"), ("indexed", "all", "all_1_1_0")):
            home = self.copy_table(name)
            for block in range(10, 110):
                shutil.copytree(home / source, home / f"{partition}_{block}_{block}_0", copy_function=os.link)
        bars = self.bars("merge", home, home.parent / "events", "--output", self.scratch / "out", columns=72)
        percents = [int(re.search(r"(\d+)%", bar)[1]) for bar in bars]
        self.assertEqual(percents, sorted(percents))
        self.assertTrue(bars)
        for bar in bars:
            self.assertLess(len(bar), 72)
            self.assertRegex(bar, r"% ([\d.]+ \w*B/s, \d+:\d\d left  )?(row order|column|all columns|projections|fini)")
