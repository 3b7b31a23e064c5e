"""How time and memory grow with rows, columns and parts, and what the other commands cost."""

from __future__ import annotations

import os
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine import Engine
from fixtures import CACHE, link_tree
from speed import Cost, build, clickhouse, in_new_process, ratios, run_parts

WORKLOADS = Path(__file__).parent / "workloads"
Figures = dict[str, Any]


def brief(cost: Cost) -> Figures:
    return {"wall": round(cost.wall, 3), "cpu": round(cost.cpu, 2), "mib": round(cost.mib, 1)}


def table_from(name: str, script: str) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, f"{name}.sql")
        file.write_text(script)
        root: Path = in_new_process(build, file)
    return root / "data/d/t"


def workload(name: str) -> Path:
    return table_from(name, (WORKLOADS / f"{name}.sql").read_text())


@contextmanager
def repeated(table: Path, count: int) -> Iterator[Path]:
    """A table of `count` parts, which are the given table's, hard-linked again and again."""
    parts = sorted(table.glob("all_*"))
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        larger = Path(scratch, "data/d/t")
        larger.mkdir(parents=True)
        shutil.copytree(table.parents[2] / "metadata", Path(scratch, "metadata"))
        for i in range(1, count + 1):
            shutil.copytree(parts[i % len(parts)], larger / f"all_{i}_{i}_0", copy_function=os.link)
        yield larger


def growth(small: Cost, large: Cost) -> Figures:
    factors = {"time_ratio": round(large.wall / small.wall, 1), "memory_ratio": round(large.mib / small.mib, 2)}
    return {"small": brief(small), "large": brief(large)} | factors


def rows(binary: Path) -> Figures:
    """4 and 40 million rows in 8 parts, merged vertically so that the row order must be kept."""
    script = (WORKLOADS / "narrow.sql").read_text()
    head, insert = script[: script.index("INSERT")], script[script.index("INSERT"):].split("FROM numbers")[0]
    costs = []
    for each in (500_000, 5_000_000):
        inserts = "".join(f"{insert}FROM numbers({i * each}, {each});\n" for i in range(8))
        costs.append(run_parts(binary, "merge", table_from("rows", head + inserts), "--algorithm", "vertical")[0])
    return growth(*costs)


def columns(binary: Path) -> Figures:
    """1,000 and 10,000 columns, in 4 parts of 2,000 rows that merge into a wide one."""
    costs = []
    for count in (1_000, 10_000):
        names = ", ".join(f"c{i} UInt32" for i in range(count))
        script = f"""SET max_query_size = 10000000, max_ast_elements = 10000000;
            CREATE TABLE t ({names}) ENGINE = MergeTree ORDER BY c0 SETTINGS min_bytes_for_wide_part = '1G';
            INSERT INTO t SELECT * FROM generateRandom('{names}', 1) LIMIT 2000 SETTINGS max_block_size = 2000;"""
        with repeated(table_from("columns", script), 4) as table:
            costs.append(run_parts(binary, "merge", table, "--setting", "min_bytes_for_wide_part=0")[0])
    return growth(*costs)


def parts(binary: Path) -> Figures:
    """3,000 and 30,000 parts of 100 rows, with 256 file descriptors."""
    source, costs = workload("tiny_parts"), []
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    for count in (3_000, 30_000):
        with repeated(source, count) as table:
            resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
            costs.append(run_parts(binary, "merge", table)[0])
            resource.setrlimit(resource.RLIMIT_NOFILE, before)
    return growth(*costs)


def algorithms(binary: Path) -> Figures:
    """Both algorithms on the workload `wide`."""
    table = workload("wide")
    return {a: brief(run_parts(binary, "merge", table, "--algorithm", a)[0]) for a in ("vertical", "horizontal")}


def drop_from_page_cache(root: Path) -> None:
    os.sync()
    for file in root.rglob("*"):
        if file.is_file():
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def sustained(binary: Path) -> Figures:
    """16 parts that each hold the text of `english` 32 times, under ZSTD, read from the disk and synced to it."""
    script = (WORKLOADS / "field/english.sql").read_text().replace("String\n", "String CODEC(ZSTD(1))\n")
    script = script[: script.index("INSERT")] + "SET min_insert_block_size_rows = 100000000;\n"
    for part in range(16):
        script += f"""INSERT INTO t SELECT cityHash64(place, {part}, copy), paragraph
            FROM paragraphs ARRAY JOIN range(32) AS copy;\n"""
    table = table_from("sustained", script)
    root = table.parents[2]
    try:
        drop_from_page_cache(root)
        ours = run_parts(binary, "merge", table, syncs=True)[0]
        drop_from_page_cache(root)
        theirs = in_new_process(clickhouse, root, "min_rows_to_fsync_after_merge = 1, fsync_part_directory = 1")
    finally:
        shutil.rmtree(root)
    written = {"written_gib": round(ours.written / 2**30, 1)}
    return {"parts": brief(ours), "clickhouse": brief(theirs)} | written | ratios(ours, theirs)


def open_and_query(root: Path, sql: str) -> float:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        link_tree(root, Path(scratch, "db"))
        # Loading the library is not part of opening a directory.
        with Engine(Path(scratch, "empty")):
            pass
        start = time.monotonic()
        with Engine(Path(scratch, "db")) as engine:
            engine.raw(sql)
            return time.monotonic() - start


def opening(binary: Path) -> Figures:
    """`inspect` and `explain-projection` on `tiny_parts`, beside ClickHouse opening it for the same answer."""
    table, query = workload("tiny_parts"), "SELECT url FROM d.t WHERE user_id = 4242"
    figures = {}
    for command, sql in (
        (["inspect"], "SELECT name, rows, marks, bytes_on_disk FROM system.parts WHERE database = 'd'"),
        (["explain-projection", "--query", query], f"EXPLAIN indexes = 1, projections = 1 {query}"),
    ):
        turns = [
            (run_parts(binary, *command, table)[0].wall, in_new_process(open_and_query, table.parents[2], sql))
            for _ in range(5)
        ]
        ours, theirs = (statistics.median(times) for times in zip(*turns))
        seconds = {"parts": round(ours, 3), "clickhouse": round(theirs, 2)}
        figures[command[0]] = seconds | {"speedup": round(theirs / ours, 1)}
    return figures


def check(binary: Path) -> Figures:
    """`check` on `narrow`: CPU time over wall time is the number of cores it keeps busy."""
    return brief(run_parts(binary, "check", workload("narrow"))[0])


EXPERIMENTS = {f.__name__: f for f in (rows, columns, parts, algorithms, opening, check, sustained)}
