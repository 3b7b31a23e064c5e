"""What all commands share: help, the manual, exit codes and shell manners."""

import os
import pty
import re
import signal
import subprocess

from harness import PARTS, ROOT, PartsTest, table


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


class CommandLine(PartsTest):
    def commands(self):
        listed = self.parts("--help").stdout.split("Commands:")[1].split("Options:")[0]
        return re.findall(r"(?m)^  (\S+)", listed)

    def test_version(self):
        self.assertRegex(self.parts("--version").stdout, r"^parts \d+\.\d+\.\d+\n$")

    def test_help_and_manual_agree(self):
        overview = (ROOT / "man/parts.1.md").read_text()
        common = options_in(overview.split("## Options")[1].split("\n## ")[0])
        self.assertEqual(len(self.commands()), 14)
        for command in self.commands():
            with self.subTest(command):
                self.assertIn(f"(parts-{command}.1.md)", overview)
                page = (ROOT / f"man/parts-{command}.1.md").read_text()
                helped = set(re.findall(r"(?m)^  (--[a-z-]+)", self.parts(command, "--help").stdout))
                self.assertEqual(helped - common - options_in(page), set(), "not in the manual")
                described = options_in("\n".join(re.findall(r"(?m)^- `--.*?`:", page)))
                self.assertEqual(described - helped, set(), "not in --help")

    def test_help_lists_a_commands_own_options_first_and_the_common_ones_last(self):
        groups = self.parts("cat", "--help").stdout.split("\n\n")[2:5]
        for group, option in zip(groups, ("--columns", "--schema", "--threads"), strict=True):
            self.assertIn(f"\n  {option} ", group)
        self.assertTrue(groups[-1].startswith("Common options:"))

    def test_each_example_uses_real_options(self):
        for command in self.commands():
            options, example = self.parts("help", command).stdout.split("\nExample:")
            self.assertIn(f"parts {command}", example)
            self.assertLessEqual(options_in(example), options_in(options))

    def test_wrong_usage_exits_2_and_names_the_cause(self):
        cities = table("cities")
        for args, cause in [
            ([], "no command"),
            (["inspcet"], "inspcet"),
            (["inspect"], "PATH"),
            (["inspect", cities, "--colour"], "--colour"),
            (["inspect", cities, "--format", "xml"], "xml"),
            (["inspect", cities, "--threads", "-1"], "--threads"),
            (["inspect", cities, "--setting", "index_granularity"], "NAME=VALUE"),
            (["inspect", cities, "--timezone", "Mars/Olympus"], "Mars/Olympus"),
            (["merge", cities, "--dry-run", "--memory-limit", "lots"], "lots"),
        ]:
            with self.subTest(args):
                done = self.parts(*args, exits=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_options_may_precede_paths(self):
        args = ["--setting", "a=1", "--setting=b=[1,2]", table("cities"), table("visits")]
        self.assertEqual(len(self.json("inspect", *args)["tables"]), 2)

    def test_json_stays_valid_for_any_path(self):
        odd = self.copy_table("cities").rename(self.scratch / os.fsdecode(b'a "b"\\\n\xff\xc3\xa9'))
        self.assertTrue(self.json("inspect", odd)["tables"][0]["path"].endswith('a "b"\\\n\ufffd\xe9'))

    def test_a_closed_pipe_ends_the_program_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([PARTS, "cat", table("events")], stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))

    def test_a_full_standard_output_exits_3(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([PARTS, "inspect", table("cities")], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 3)

    def test_colour_needs_a_terminal_and_no_NO_COLOR(self):
        def on_terminal(no_color):
            screen, terminal = pty.openpty()
            subprocess.run([PARTS, "inspect", table("cities")], stdout=terminal, env={"NO_COLOR": no_color}, check=True)
            shown = os.read(screen, 1 << 16)
            os.close(screen)
            os.close(terminal)
            return shown

        self.assertIn(b"\x1b[", on_terminal(""))
        self.assertNotIn(b"\x1b[", on_terminal("1"))
        self.assertNotIn("\x1b[", self.parts("inspect", table("cities")).stdout)
