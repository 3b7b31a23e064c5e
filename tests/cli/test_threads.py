"""A container may allow fewer threads than it has cores."""

import os
import resource
import unittest

from harness import PartsTest, digest, table


def leave_no_room_for_threads():
    """Each new thread then asks for a stack that is larger than the address space."""
    resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
    resource.setrlimit(resource.RLIMIT_STACK, (16 << 30, resource.getrlimit(resource.RLIMIT_STACK)[1]))


@unittest.skipIf("PARTS_EMULATED" in os.environ, "the emulator itself cannot start without threads")
class Threads(PartsTest):
    def test_the_work_is_done_by_those_that_start(self):
        limited = {"preexec_fn": leave_no_room_for_threads}
        for name in ("cities", "orders"):
            rows = self.parts("cat", table(name), "--threads", 4, **limited).stdout
            self.assertEqual(rows, self.parts("cat", table(name)).stdout)
            self.parts("check", table(name), "--threads", 4, **limited)
            few, many = self.scratch / f"{name}1", self.scratch / f"{name}2"
            self.parts("merge", table(name), "--output", few, "--threads", 4, **limited)
            self.parts("merge", table(name), "--output", many)
            self.assertEqual(*([digest(part) for part in sorted(out.glob("[!.]*_*/"))] for out in (few, many)))
