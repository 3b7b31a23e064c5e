#!/usr/bin/env python3
"""Measure `parts cat` and `parts rewrite` beside ClickHouse, and print one line of JSON for each workload.

    jobs.py build/parts cat               every workload, as TSV and as Native, against SELECT *
    jobs.py build/parts rewrite narrow    against INSERT SELECT and then OPTIMIZE FINAL

ClickHouse is timed for those statements only, and `parts` as a whole process. Printed rows go to /dev/null. Neither
syncs or builds column statistics. Figures are medians.
"""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "differential"))

from engine import Engine  # noqa: E402
from fixtures import CACHE, link_tree  # noqa: E402
from speed import NO_STATISTICS, Cost, build, in_new_process, resident_mib, size  # noqa: E402

# Each has nothing in common with the order that its workload has.
NEW_KEYS = {
    "narrow": "PARTITION BY toMonday(ts) ORDER BY (c, a)",
    "hits": "PARTITION BY toYYYYMM(EventDate) ORDER BY (UserID, EventTime)",
}
MEMORY_LIMIT = "256Mi"


def clickhouse(root: Path, setup: list[str], timed: list[str]) -> Cost:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        link_tree(root, Path(scratch, "db"))
        Path(scratch, "null").symlink_to("/dev/null")
        with Engine(Path(scratch, "db")) as engine:
            for sql in setup:
                engine.raw(sql)
            Path("/proc/self/clear_refs").write_text("5")
            idle, wall, cpu = resident_mib("VmRSS"), time.monotonic(), time.process_time()
            for sql in timed:
                engine.raw(sql.replace("{null}", f"{scratch}/null"))
            wall, cpu, mib = time.monotonic() - wall, time.process_time() - cpu, resident_mib("VmHWM") - idle
            written = engine.text("SELECT path FROM system.parts WHERE table = 'n' AND active").split()
            return Cost(wall, cpu, mib, size([Path(path) for path in written]))


def parts(binary: Path, arguments: Callable[[Path], list[object]]) -> Cost:
    timer = shutil.which("time") or sys.exit("GNU time is needed: install the package 'time'")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        out, report, start = Path(scratch, "out"), Path(scratch, "time"), time.monotonic()
        command = [timer, "-o", report, "-f", "%U %S %M", binary, *arguments(out)]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        wall, (user, system, kib) = time.monotonic() - start, map(float, report.read_text().split())
        return Cost(wall, user + system, kib / 1024, size([out]))


def side_by_side(runs: int, theirs: Callable[[], Cost], ours: Callable[[], Cost]) -> dict[str, object]:
    samples = [(theirs(), ours()) for _ in range(runs)]
    engine, program = (Cost._make(map(statistics.median, zip(*costs))) for costs in zip(*samples))
    rounded = ({k: round(v, 2) for k, v in cost._asdict().items() if v} for cost in (engine, program))
    ratios = round(engine.wall / program.wall, 2), round(engine.cpu / max(program.cpu, 0.01), 2)
    return dict(zip(("clickhouse", "parts", "speedup", "cpu_speedup"), (*rounded, *ratios)))


def cat(binary: Path, root: Path, name: str, runs: int) -> dict[str, object]:
    def measure(form: str) -> dict[str, object]:
        select = f"SELECT * FROM d.t INTO OUTFILE '{{null}}' APPEND FORMAT {form}"
        arguments: list[object] = ["cat", root / "data/d/t", "--format", form.lower()]
        theirs = partial(in_new_process, clickhouse, root, [], [select])
        return side_by_side(runs, theirs, lambda: parts(binary, lambda _: arguments))

    return {"workload": name, "tsv": measure("TSV"), "native": measure("Native")}


def definition_of(root: Path, keys: str) -> str:
    old = (root / "metadata/d/t.sql").read_text()
    columns = old[old.index("(") : old.index("ENGINE = ")]
    return f"CREATE TABLE d.n {columns} ENGINE = MergeTree {keys} SETTINGS {NO_STATISTICS}"


def rewrite(binary: Path, root: Path, name: str, runs: int) -> dict[str, object]:
    create = definition_of(root, NEW_KEYS[name])
    statements = ["INSERT INTO d.n SELECT * FROM d.t", "OPTIMIZE TABLE d.n FINAL"]

    def arguments(out: Path) -> list[object]:
        (target := out.with_name("n.sql")).write_text(create)
        flags = "--no-fsync", "--memory-limit", MEMORY_LIMIT
        return ["rewrite", root / "data/d/t", "--to", target, "--output", out, *flags]

    theirs = partial(in_new_process, clickhouse, root, [create], statements)
    return {"workload": name, **side_by_side(runs, theirs, partial(parts, binary, arguments))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("command", choices=("cat", "rewrite"))
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workloads", type=Path, default=Path(__file__).parent / "workloads")
    args = parser.parse_intermixed_args()
    files = {file.stem: file for file in sorted(args.workloads.rglob("*.sql"))}
    measure, known = (cat, list(files)) if args.command == "cat" else (rewrite, list(NEW_KEYS))
    if unknown := set(args.names) - set(known):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    for name in args.names or known:
        root = in_new_process(build, files[name])
        print(json.dumps(measure(args.binary.resolve(), root, name, args.runs)), flush=True)


if __name__ == "__main__":
    main()
