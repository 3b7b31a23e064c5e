"""Each shell completes commands, options and their choices with the script printed for it."""

import os
import pty
import shlex
import subprocess

from harness import PartsTest


class Completions(PartsTest):
    def assert_completes(self, shell, complete):
        script = self.scratch / "_parts"
        script.write_text(self.parts("completions", "--shell", shell).stdout)
        for line, expected in [
            ("parts me", "merge"),
            ("parts merge --alg", "--algorithm"),
            ("parts merge --algorithm v", "vertical"),
        ]:
            self.assertEqual(complete(script, line), expected)

    def test_bash(self):
        def complete(script, line):
            words = line.split()
            ask = f"COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}; _parts parts {words[-1]} {words[-2]}"
            shell = ["bash", "-c", f'source {script}; {ask}; echo "${{COMPREPLY[*]}}"']
            return subprocess.check_output(shell, text=True).strip()

        self.assert_completes("bash", complete)

    def test_fish(self):
        def complete(script, line):
            shell = ["fish", "--no-config", "-c", f"source {script}; complete -C '{line}'"]
            return subprocess.check_output(shell, text=True).split("\t")[0]

        self.assert_completes("fish", complete)

    def test_zsh(self):
        # zsh completes only on a terminal, so the line is typed into one, and run.
        def complete(script, line):
            ran = self.scratch / "ran"
            setup = f"fpath=({script.parent} $fpath); autoload compinit; compinit -u -D; parts() {{ echo $* >{ran} }}"
            (self.scratch / ".zshrc").write_text(setup)
            keyboard, terminal = pty.openpty()
            os.write(keyboard, f"{line}\t\nexit\n".encode())
            env = {"ZDOTDIR": str(self.scratch), "TERM": "vt100", "PATH": os.environ["PATH"]}
            streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
            subprocess.run(["zsh", "--no-globalrcs", "-i"], **streams, env=env, start_new_session=True, timeout=60)
            os.close(keyboard)
            os.close(terminal)
            return ran.read_text().split()[-1]

        self.assert_completes("zsh", complete)
