"""Every recipe of the manual runs as it is written there."""

import os
import re
import shutil
import subprocess

from harness import PARTS, ROOT, SERVER, PartsTest

SHELL_BLOCK = re.compile(r"(?s)```sh\n(.*?)```")
EXPECTED = {
    "Too many parts": "202601_2_5_1",
    "What fills the disk": "FREEZE copy forgotten",
    "Deleted and expired rows on a full disk": "1 table, 1 part, 3 rows",
    "Smaller columns": "MODIFY COLUMN user_id CODEC(Delta",
    "Rows for a spreadsheet": '"id","status"\n1,"paid"\n3,"new"\n4,"new"\n',
    "Another key": "Rewrote 5,000 rows of 2 parts as 5,000 rows in 8 parts",
    "Is the backup whole": "1 different, 0 unknown, 1 same",
    "Rows that were deleted": "2\t1\tnew\t",
    "Broken parts": "exit status 1",
    "A projection that is not used": "by_ms",
    "A gate in CI": "\ntrue\n",
}


class Recipes(PartsTest):
    def test_each_recipe(self):
        sections = re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## )", (ROOT / "man/parts-recipes.7.md").read_text())
        recipes = {title: "".join(SHELL_BLOCK.findall(text)) for title, text in sections if "```sh" in text}
        self.assertEqual(recipes.keys(), EXPECTED.keys())
        env = {**os.environ, "PATH": f"{PARTS.parent}:{os.environ['PATH']}"}
        for title, source in recipes.items():
            with self.subTest(title):
                root = shutil.copytree(SERVER, self.scratch / title)
                shell = ["bash", "-euo", "pipefail", "-c", source]
                done = subprocess.run(shell, cwd=root, env=env, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertIn(EXPECTED[title], done.stdout)
