"""Time `parts merge` beside ClickHouse's own merge of the same parts, in turns, in one run.

ClickHouse is timed for OPTIMIZE FINAL only, with whichever of its two algorithms is faster, and its
memory is the growth of its resident set during that statement, with whichever needs less. `parts` is
measured as a whole process, with its default algorithm. Neither syncs or builds column statistics.
Figures are medians. The floor is the CPU time that one core needs just to decompress the inputs and
compress ClickHouse's output.
"""

from __future__ import annotations

import ctypes
import json
import multiprocessing
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from engine import Engine
from fixtures import CACHE, Scenario, link_tree

LZ4, ZSTD, CHAIN = 0x82, 0x90, 0x91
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


def blocks(directories: list[Path]) -> Iterator[tuple[int, bytes, int]]:
    """Method, payload and plain size of every LZ4 or ZSTD block in the column files."""
    for file in (f for d in directories for f in d.rglob("*.bin")):
        data, at = file.read_bytes(), 0
        while at < len(data):
            frame = at + 16
            at = frame + struct.unpack_from("<I", data, frame + 1)[0]
            if data[frame] == CHAIN:
                frame += 10 + data[frame + 9]
            if data[frame] in (LZ4, ZSTD):
                yield data[frame], data[frame + 9 : at], struct.unpack_from("<I", data, frame + 5)[0]


def codec_seconds(directories: list[Path], compress: bool) -> float:
    lz4, zstd, n = ctypes.CDLL("liblz4.so.1"), ctypes.CDLL("libzstd.so.1"), ctypes.c_size_t
    plain, packed, total = ctypes.create_string_buffer(64 << 20), ctypes.create_string_buffer(65 << 20), 0.0
    for method, payload, length in blocks(directories):
        start = time.process_time()
        if method == LZ4:
            lz4.LZ4_decompress_safe(payload, plain, len(payload), length)
        else:
            zstd.ZSTD_decompress(plain, n(length), payload, n(len(payload)))
        if compress:
            start = time.process_time()
            if method == LZ4:
                lz4.LZ4_compress_default(plain, packed, length, len(packed))
            else:
                zstd.ZSTD_compress(packed, n(len(packed)), plain, n(length), 1)
        total += time.process_time() - start
    return total


def clickhouse(root: Path, algorithm: str, with_floor: bool) -> tuple[Cost, float]:
    active = "SELECT path FROM system.parts WHERE database = 'd' AND active"
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        link_tree(root, Path(scratch, "db"))
        with Engine(Path(scratch, "db")) as engine:
            engine.raw(f"ALTER TABLE d.t MODIFY SETTING {NO_STATISTICS}, {ALGORITHMS[algorithm]}")
            sources = [Path(p) for p in engine.text(active).split("\n")]
            Path("/proc/self/clear_refs").write_text("5")
            idle, wall, cpu = resident_mib("VmRSS"), time.monotonic(), time.process_time()
            engine.raw("OPTIMIZE TABLE d.t FINAL")
            wall, cpu, mib = time.monotonic() - wall, time.process_time() - cpu, resident_mib("VmHWM") - idle
            results = [Path(p) for p in engine.text(active).split("\n")]
            floor = codec_seconds(sources, False) + codec_seconds(results, True) if with_floor else 0.0
            return Cost(wall, cpu, mib, size(results)), floor


def run_parts(binary: Path, *arguments: object) -> tuple[Cost, Any]:
    """The cost of one command and its JSON. A command that writes gets an output directory."""
    timer = shutil.which("time") or sys.exit("GNU time is needed: install the package 'time'")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        out, report = Path(scratch, "out"), Path(scratch, "time")
        writes = ["--output", out, "--no-fsync"] if arguments[0] in ("merge", "materialize") else []
        command = [timer, "-o", report, "-f", "%U %S %M", binary, *arguments, *writes, "--format", "json"]
        start = time.monotonic()
        done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
        wall, (user, system, kib) = time.monotonic() - start, map(float, report.read_text().split())
        return Cost(wall, user + system, kib / 1024, size([out])), json.loads(done.stdout)


def build(file: Path) -> Path:
    return Scenario(file).root


def in_new_process(function: Any, *args: object) -> Any:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def measure(binary: Path, file: Path, runs: int) -> dict[str, Any]:
    root = in_new_process(build, file)
    samples: dict[str, list[Cost]] = {name: [] for name in [*ALGORITHMS, "parts"]}
    floors = []
    for _ in range(runs):
        for algorithm in ALGORITHMS:
            cost, floor = in_new_process(clickhouse, root, algorithm, algorithm == "vertical")
            samples[algorithm].append(cost)
        floors.append(floor)
        samples["parts"].append(run_parts(binary, "merge", root / "data/d/t")[0])
    median = {name: Cost._make(map(statistics.median, zip(*costs))) for name, costs in samples.items()}
    result: dict[str, Any] = {"workload": file.stem, "floor_cpu": round(statistics.median(floors), 2)}
    result |= {name: {k: round(v, 2) for k, v in cost._asdict().items()} for name, cost in median.items()}
    ours = median.pop("parts")
    best = Cost._make(map(min, zip(*median.values())))
    ratios = best.wall / ours.wall, best.cpu / ours.cpu, ours.written / best.written
    result |= dict(zip(("speedup", "cpu_speedup", "size_ratio"), (round(r, 2) for r in ratios)))
    return result


def summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    slowest = min(results, key=lambda result: float(result["speedup"]))
    return {
        "workloads": len(results),
        "geometric_mean": round(statistics.geometric_mean(result["speedup"] for result in results), 2),
        "slowest": {key: slowest[key] for key in ("workload", "speedup")},
    }
