#!/usr/bin/env python3
"""The CPU time of `parts check` beside that of CHECK TABLE, as one line of JSON for each workload.

    check_cpu.py build/parts                  all workloads
    check_cpu.py build/parts narrow metrics   only these
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "differential"))

from fixtures import Scenario  # noqa: E402


def least_cpu_seconds(who: int, runs: int, action: Callable[[], object]) -> float:
    times = []
    for _ in range(runs):
        before = resource.getrusage(who)
        action()
        after = resource.getrusage(who)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def measure(binary: Path, scenario: Scenario, runs: int) -> dict[str, float]:
    command = [str(binary), "check", str(scenario.table), "--timezone", "UTC"]
    ours = least_cpu_seconds(
        resource.RUSAGE_CHILDREN, runs, lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    )
    with scenario.open() as engine:
        theirs = least_cpu_seconds(resource.RUSAGE_SELF, runs, lambda: engine.raw("CHECK TABLE d.t"))
    return {"parts_seconds": round(ours, 3), "clickhouse_seconds": round(theirs, 3), "ratio": round(ours / theirs, 2)}


def main() -> None:
    workloads = {file.stem: file for file in sorted(Path(__file__).with_name("workloads").rglob("*.sql"))}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("names", nargs="*", help=", ".join(workloads))
    parser.add_argument("--runs", type=int, default=3, help="the least time of these counts")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(workloads):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    for name in args.names or workloads:
        figures = measure(args.binary.resolve(), Scenario(workloads[name]), args.runs)
        print(json.dumps({"workload": name, **figures}), flush=True)


if __name__ == "__main__":
    main()
