"""Time `parts merge` beside ClickHouse's own merge of the same parts, in turns, in one run.

ClickHouse is timed for OPTIMIZE FINAL only, with whichever of its two algorithms is faster, and its
memory is the growth of its resident set during that statement, with whichever needs less. `parts` is
measured as a whole process, with its default algorithm. Neither syncs or builds column statistics.
Figures are medians. ClickHouse merges on one thread, so the ratio by CPU compares the work that the two do.
"""

from __future__ import annotations

import json
import multiprocessing
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from engine import Engine
from fixtures import CACHE, Scenario, link_tree

NO_STATISTICS = "auto_statistics_types = '', materialize_statistics_on_merge = 0"
ALGORITHMS = {
    "horizontal": "enable_vertical_merge_algorithm = 0",
    "vertical": "vertical_merge_algorithm_min_columns_to_activate = 1",
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float
    written: int


def resident_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def size(directories: list[Path]) -> int:
    return sum(f.stat().st_size for d in directories for f in d.rglob("*") if f.is_file())


def clickhouse(root: Path, settings: str) -> Cost:
    active = "SELECT path FROM system.parts WHERE database = 'd' AND active"
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        link_tree(root, Path(scratch, "db"))
        with Engine(Path(scratch, "db")) as engine:
            engine.raw(f"ALTER TABLE d.t MODIFY SETTING {NO_STATISTICS}, {settings}")
            Path("/proc/self/clear_refs").write_text("5")
            idle, wall, cpu = resident_mib("VmRSS"), time.monotonic(), time.process_time()
            engine.raw("OPTIMIZE TABLE d.t FINAL")
            wall, cpu, mib = time.monotonic() - wall, time.process_time() - cpu, resident_mib("VmHWM") - idle
            return Cost(wall, cpu, mib, size([Path(p) for p in engine.text(active).split("\n")]))


def run_parts(binary: Path, *arguments: object, syncs: bool = False) -> tuple[Cost, Any]:
    """The cost of one command and its JSON. A command that writes gets an output directory."""
    timer = shutil.which("time") or sys.exit("GNU time is needed: install the package 'time'")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        out, report = Path(scratch, "out"), Path(scratch, "time")
        syncing = [] if syncs else ["--no-fsync"]
        writes = ["--output", out, *syncing] if arguments[0] in ("merge", "materialize") else []
        command = [timer, "-o", report, "-f", "%U %S %M", binary, *arguments, *writes, "--format", "json"]
        start = time.monotonic()
        done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
        wall, (user, system, kib) = time.monotonic() - start, map(float, report.read_text().split())
        return Cost(wall, user + system, kib / 1024, size(list(out.glob("*/")))), json.loads(done.stdout)


def build(file: Path) -> Path:
    return Scenario(file).root


def in_new_process(function: Any, *args: object) -> Any:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def measure(binary: Path, file: Path, runs: int) -> dict[str, Any]:
    root = in_new_process(build, file)
    samples: dict[str, list[Cost]] = {name: [] for name in [*ALGORITHMS, "parts"]}
    for _ in range(runs):
        for algorithm, settings in ALGORITHMS.items():
            samples[algorithm].append(in_new_process(clickhouse, root, settings))
        samples["parts"].append(run_parts(binary, "merge", root / "data/d/t")[0])
    median = {name: Cost._make(map(statistics.median, zip(*costs))) for name, costs in samples.items()}
    result: dict[str, Any] = {"workload": file.stem}
    result |= {name: {k: round(v, 2) for k, v in cost._asdict().items()} for name, cost in median.items()}
    ours = median.pop("parts")
    return result | ratios(ours, Cost._make(map(min, zip(*median.values()))))


def ratios(ours: Cost, theirs: Cost) -> dict[str, float]:
    return {
        "speedup": round(theirs.wall / ours.wall, 2),
        "cpu_speedup": round(theirs.cpu / ours.cpu, 2),
        "size_ratio": round(ours.written / theirs.written, 2),
    }


def summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    figures: dict[str, Any] = {"workloads": len(results)}
    for key in ("speedup", "cpu_speedup"):
        least = min(results, key=itemgetter(key))
        mean = round(statistics.geometric_mean(result[key] for result in results), 2)
        figures[key] = {"geometric_mean": mean, "least": least[key], "least_on": least["workload"]}
    return figures
