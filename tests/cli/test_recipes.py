"""Every recipe of the manual runs as it is written there."""

import os
import re
import shutil
import subprocess

from harness import PARTS, ROOT, SERVER, PartsTest

EXPECTED = {
    "TOO MANY PARTS": "202601_2_5_1",
    "ANOTHER KEY": "Rewrote 5,000 rows of 2 parts as 5,000 rows in 8 parts",
    "IS THE BACKUP WHOLE": "1 different, 0 unknown, 1 same",
    "ROWS THAT WERE DELETED": "2\t1\tnew\t",
    "BROKEN PARTS": "exit status 1",
    "A PROJECTION THAT IS NOT USED": "by_ms",
    "A GATE IN CI": "\ntrue\n",
}


class Recipes(PartsTest):
    def test_each_recipe(self):
        sections = re.findall(r"(?ms)^# (.*?)\n(.*?)(?=^# )", (ROOT / "man/parts-recipes.7.scd").read_text())
        recipes = {title: "".join(text.split("```\n")[1::2]) for title, text in sections if "```" in text}
        self.assertEqual(recipes.keys(), EXPECTED.keys())
        env = {**os.environ, "PATH": f"{PARTS.parent}:{os.environ['PATH']}"}
        for title, source in recipes.items():
            with self.subTest(title):
                root = shutil.copytree(SERVER, self.scratch / title)
                shell = ["bash", "-euo", "pipefail", "-c", source.replace("\\\\", "\\")]
                done = subprocess.run(shell, cwd=root, env=env, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertIn(EXPECTED[title], done.stdout)
