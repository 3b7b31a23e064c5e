"""The README and the manual show what the program really prints, and their links lead somewhere.

A ```console block is a session in a copy of the sample data root, which lasts for the whole page. A command follows
"$ " and continues after "> ". In its output, "..." stands for any lines if it is a line, and else for the line's rest.
"""

import os
import re
import shutil
import subprocess

from harness import PARTS, ROOT, SERVER, PartsTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "man").glob("*.md"))]


def commands_in(text):
    """Each command of the console blocks, with the output that is shown for it."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", text):
        for command, output in re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block):
            yield command.replace("\n> ", "\n"), output


def pattern_of(shown):
    lines = shown.rstrip().splitlines()
    return "".join(
        r"(?:.*\n)*" if line == "..." else re.escape(line[:-3]) + r".*\n" if line.endswith("...")
        else re.escape(line) + r"\n" for line in lines
    )


def anchors_in(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}


class Manual(PartsTest):
    def test_examples_print_what_is_shown(self):
        env = {**os.environ, "PATH": f"{PARTS.parent}:{os.environ['PATH']}", "TZ": "UTC", "LC_ALL": "C"}
        for page in PAGES:
            if not (session := list(commands_in(page.read_text()))):
                continue
            root = shutil.copytree(SERVER, self.scratch / page.relative_to(ROOT))
            status = 0
            for command, shown in session:
                # The prefix hands on the last exit status, for `echo $?`.
                done = subprocess.run(["bash", "-c", f"(exit {status}); {command}"], cwd=root, env=env, text=True,
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
                status = done.returncode
                printed = "".join(line + "\n" for line in done.stdout.rstrip().splitlines())
                with self.subTest(page=page.name, command=command):
                    self.assertTrue(re.fullmatch(pattern_of(shown), printed), f"shown:\n{shown}\nprinted:\n{printed}")
                    if status > 1:
                        self.assertRegex(shown, r"(?m)^parts: ", f"an error is not shown:\n{printed}")

    def test_the_tutorial_is_a_session(self):
        commands = "".join(command for command, _ in commands_in((ROOT / "man/parts-tutorial.7.md").read_text()))
        self.assertLessEqual({"inspect", "explain-projection", "merge", "check"}, set(commands.split()))

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_in(target.read_text()))

    def test_the_index_lists_every_page(self):
        listed = set(re.findall(r"\]\(([^)]*\.md)\)", (ROOT / "man/README.md").read_text()))
        self.assertEqual({page.name for page in PAGES} - listed, {"README.md"})
