#!/usr/bin/env python3
"""Follow the bucket recipe of parts-storage(7), on tables that the engine wrote to an S3 server.

    micromamba create -y -p DIR -c conda-forge seaweedfs rclone
    PATH=DIR/bin:$PATH bucket.py build/parts

The server is SeaweedFS, started here on the loopback address. Nothing else is contacted.
"""

from __future__ import annotations

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fixtures import Program, expect, expect_equal
from server import FILL, PLAIN, ROWS, Server

MANUAL = Path(__file__).resolve().parents[2] / "man/parts-storage.7.md"
LOOPBACK = "127.0.0.1"
ACCESS_KEY, SECRET = "tester", "not-to-be-printed"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]
    return ports


def keep_clients_local(home: Path) -> None:
    """No proxy, no credentials of this machine, and no question to a cloud's metadata service."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("AWS_", "RCLONE_")):
            del os.environ[name]
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", RCLONE_CONFIG=str(home / "rclone.conf"))
    os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)


@contextmanager
def s3_server(home: Path) -> Iterator[str]:
    """Its URL. It has the bucket `tables`, and is rclone's remote `s3`."""
    services = [f"{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(services))
    url = f"http://{LOOPBACK}:{ports[0]}"
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET}]
    identity = {"name": ACCESS_KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (home / "s3.json").write_text(json.dumps({"identities": [identity]}))
    remote = f"type = s3\nprovider = SeaweedFS\nenv_auth = false\nendpoint = {url}\n"
    (home / "rclone.conf").write_text(f"[s3]\n{remote}access_key_id = {ACCESS_KEY}\nsecret_access_key = {SECRET}\n")
    (home / "weed").mkdir()
    command = ["weed", "server", f"-dir={home}/weed", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-volume.max=100"]
    command += ["-s3", f"-s3.config={home}/s3.json", "-s3.port.iceberg=0"]
    command += [f"-{name}.localSocket={home}/{name}.sock" for name in ("s3", "filer")]
    command += [f"-{service}={port}" for service, port in zip(services, ports)]
    with open(home / "weed.log", "wb") as log, subprocess.Popen(command, stdout=log, stderr=log, cwd=home) as weed:
        try:
            deadline = time.monotonic() + 120
            make_bucket = ["rclone", "mkdir", "s3:tables", "--retries=1", "--low-level-retries=1"]
            while subprocess.run(make_bucket, capture_output=True).returncode != 0:
                expect(weed.poll() is None and time.monotonic() < deadline, (home / "weed.log").read_text()[-2000:])
                time.sleep(1)
            yield url
        finally:
            weed.kill()


def follow_recipe(server: Server, url: str, disk_type: str) -> None:
    keys = f"<access_key_id>{ACCESS_KEY}</access_key_id><secret_access_key>{SECRET}</secret_access_key>"
    access = f"{keys}<region>us-east-1</region><use_environment_credentials>0</use_environment_credentials>"
    server.add_disks(f"<cold><type>{disk_type}</type><endpoint>{url}/tables/cold/</endpoint>{access}</cold>")
    rows = server.sql(f"{PLAIN} SETTINGS disk = 'cold'", *FILL, ROWS)
    server.run("cat", server.table, exits=(4,))

    section = MANUAL.read_text().partition("## Object storage")[2]
    recipe = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[0]
    recipe = recipe.replace("/var/lib/clickhouse", str(server.root)).replace("shop/events", "d/t")
    path = f"{server.parts.binary.parent}:{os.environ['PATH']}"
    done = subprocess.run(["sh", "-ec", recipe], cwd=server.home, env={**os.environ, "PATH": path}, capture_output=True)
    expect(done.returncode == 0, f"the recipe failed: {(done.stdout + done.stderr).decode()}")
    expect(SECRET.encode() not in done.stdout + done.stderr, "the secret is printed")
    server.expect_rows(server.home / "merged", rows)

    subprocess.run(["rclone", "copy", "s3:tables", server.home / "whole"], check=True)
    server.expect_rows(server.table, rows, "--disk", f"cold={server.home}/whole")
    report = server.json("check", server.root, "--disk", f"cold={server.home}/whole")["tables"][0]
    expect_equal("not checked", report["not_checked"], [])
    subprocess.run(["rclone", "delete", "s3:tables"], check=True)


def main() -> None:
    parts = Program(Path(sys.argv[1]).resolve(), flags=())
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        keep_clients_local(home)
        with s3_server(home) as url:
            for disk_type in ("s3", "s3_plain_rewritable"):
                (home / disk_type).mkdir()
                follow_recipe(Server(parts, home / disk_type, shows_config=True), url, disk_type)
                print(f"{disk_type}: passed")


if __name__ == "__main__":
    main()
