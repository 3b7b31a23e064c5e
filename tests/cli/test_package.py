"""The .deb and the tarball hold a program that runs the demo away from the checkout."""

import os
import subprocess
import unittest

from harness import PARTS, PartsTest


@unittest.skipIf("PARTS_SANITIZED" in os.environ, "only the static build is packaged")
@unittest.skipIf("PARTS_EMULATED" in os.environ, "the program under test is itself from the package")
class Package(PartsTest):
    def test_the_packages_run_the_demo(self):
        config = PARTS.parent / "CPackConfig.cmake"
        subprocess.run(["cpack", "--config", config, "-B", self.scratch], check=True, capture_output=True)
        (deb,), (tarball,) = self.scratch.glob("*.deb"), self.scratch.glob("*.tar.gz")
        subprocess.run(["dpkg-deb", "--extract", deb, self.scratch / "deb"], check=True)
        subprocess.run(["tar", "-xf", tarball, "-C", self.scratch], check=True)
        for prefix in (self.scratch / "deb/usr", self.scratch / tarball.name.removesuffix(".tar.gz")):
            for file in ("man/man1/parts.1", "man/man7/parts-recipes.7", "zsh/vendor-completions/_parts"):
                self.assertGreater((prefix / "share" / file).stat().st_size, 0)
            self.assertNotIn("INTERP", subprocess.check_output(["readelf", "-l", prefix / "bin/parts"], text=True))
            env = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
            shown = subprocess.check_output([prefix / "share/parts/testdata/demo"], env=env, cwd="/", text=True)
            self.assertIn("202601_2_5_1", shown)
