#!/usr/bin/env python3
"""Draw tables from seeds, and hold `rewrite`, `diff` and `cat --where` against ClickHouse.

    random_jobs.py build/parts --first 0 --count 200
    random_jobs.py build/parts --first 17 --count 1 --only rewrite
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from compare import STORED_ORDER, no_newer_layout, quoted, same_table
from engine import Engine, EngineError, statements
from fixtures import Failure, Program, digest, expect, expect_equal, link_tree, written_parts
from query_generator import Generator
from table_generator import ENGINES, HOLD_CHANGES, Table, draw_scenario

CONDITIONS_PER_TABLE = 25
# Another type for a column, which still suits the keys and indexes that the first does.
OTHER_TYPES = {
    "UInt8": ["UInt64", "Int16"],
    "Int16": ["Int64", "Int8"],
    "UInt32": ["UInt16", "Float64"],
    "Float32": ["Float64"],
    "Date": ["DateTime('UTC')"],
    "IPv4": ["UInt32"],
    "UUID": ["String"],
    "String": ["LowCardinality(String)"],
    "LowCardinality(String)": ["String"],
    "Nullable(Int32)": ["Int64", "Nullable(Int64)"],
    "Nullable(String)": ["String", "LowCardinality(String)"],
    "Array(LowCardinality(String))": ["Array(String)"],
}
CONDITIONS = ["", "", "id % 3 != 1", "day > '2090-01-31'", "id BETWEEN 2 AND 30 OR sign < 0"]


def build(engine: Engine, seed: int) -> None:
    for sql in ("CREATE DATABASE d", "USE d", *statements(draw_scenario(seed).partition(HOLD_CHANGES)[0])):
        engine.raw(sql)


def draw_other_definition(seed: int) -> tuple[str, list[str]]:
    """What follows the name in a CREATE statement for the same rows, and the columns to copy."""
    table = Table(seed)
    chance = table.chance
    chance.seed(-1 - seed)
    if not table.engine.startswith("Aggregating"):
        fit = [e for e in ENGINES if table.combines or not e.startswith(("Summing", "Aggregating", "Coalescing"))]
        table.engine = chance.choice([table.engine, chance.choice(fit)])
        table.plain = table.engine == "MergeTree"
    for name, kind in table.columns.items():
        if name.startswith("c") and kind.type in OTHER_TYPES and chance.random() < 0.5:
            table.columns[name] = replace(kind, type=chance.choice(OTHER_TYPES[kind.type]), codecs=())
    if chance.random() < 0.3:
        del table.columns["c1"]
    added = ["twice UInt64 MATERIALIZED id * 2", "label String DEFAULT toString(version)", "blank Array(UInt8)"]
    clauses = table.column_clauses() + chance.sample(added, chance.randint(0, 2))
    body = ", ".join(clauses + table.index_clauses() + table.projection_clauses())
    settings = table.settings().replace(", enable_block_number_column = 1", "")
    # The engine chooses a layout by the rows before they are folded or expire, and a rewrite by those that are left.
    settings = settings.replace("min_rows_for_wide_part = 300", "min_rows_for_wide_part = 0")
    return f"({body}) ENGINE = {table.engine} {table.key_clauses()} SETTINGS {settings}", list(table.columns)


def rewrite(parts: Program, seed: int, home: Path) -> None:
    definition, copied = draw_other_definition(seed)
    where = CONDITIONS[seed % len(CONDITIONS)]
    (home / "new.sql").write_text(f"CREATE TABLE t {definition}")
    with Engine(home / "db") as engine:
        build(engine, seed)
        link_tree(engine.path, home / "old")
        old = home / "old/data/d/t"
        command = ["rewrite", old, "--to", home / "new.sql", "--apply-ttl", "--no-fsync"]
        command += ["--where", where] if where else []
        # As INSERT SELECT does, leave the other columns out, and let a new type change values.
        for column in engine.rows("DESCRIBE t"):
            if column["name"] not in (name.strip("`") for name in copied):
                command += ["--drop-column", column["name"]]
            elif column["type"] in OTHER_TYPES:
                command += ["--set", "{0}={0}".format(quoted(column["name"]))]
        parts.run(*command, "--output", home / "a", "--threads", 3)
        parts.run(*command, "--output", home / "b", "--threads", 1)
        expect(digest(home / "a") == digest(home / "b"), "the output depends on the number of threads")
        written = written_parts(home / "a")
        no_newer_layout(old.glob("*_*_*"), written)
        if written:
            parts.run("check", *written, "--schema", home / "new.sql")
        names = ", ".join(copied)
        for sql in ("CREATE DATABASE old", "RENAME TABLE d.t TO old.t", f"CREATE TABLE d.t {definition}"):
            engine.raw(sql)
        # The engine takes a part of one block for an inserted one at any level. A whole partition has many.
        as_merged = "object_shared_data_serialization_version_for_zero_level_parts = 'advanced'"
        engine.raw(f"ALTER TABLE t MODIFY SETTING {as_merged}")
        select = f"SELECT {names} FROM old.t WHERE {where or 1} {STORED_ORDER} SETTINGS max_threads = 1"
        engine.raw(f"INSERT INTO t ({names}) {select}")
        engine.raw("OPTIMIZE TABLE t FINAL")
        if "default_compression_codec" not in definition and "default_compression_codec" in draw_scenario(seed):
            engine.raw("ALTER TABLE t MODIFY SETTING default_compression_codec = 'ZSTD(2)'")
            engine.raw("OPTIMIZE TABLE t FINAL")
        if engine.text("SELECT count() FROM t") == "0":
            return expect_equal("parts", written, [])
        # TTL leaves the engine an empty part until its next cleanup, where a rewrite writes none.
        for name in engine.text("SELECT name FROM system.parts WHERE database = 'd' AND active AND rows = 0").split():
            engine.raw(f"ALTER TABLE t DROP PART '{name}'")
        same_table(engine, written, [])


def diff(parts: Program, seed: int, home: Path) -> None:
    """A table is the same as its merge, and differs from that with one row more."""
    with Engine(home / "db") as engine:
        build(engine, seed)
        link_tree(engine.path, home / "unmerged")
        if " TTL " in engine.text("SHOW CREATE TABLE t").replace("\n", " "):
            return
        engine.raw("OPTIMIZE TABLE t FINAL")
        link_tree(engine.path, home / "merged")
        partitions = engine.text("SELECT DISTINCT _partition_id FROM t ORDER BY ALL").split()
        engine.raw(f"DELETE FROM t WHERE _part_offset = 0 AND _partition_id = '{partitions[0] if partitions else ''}'")
        link_tree(engine.path, home / "lessened")
    unmerged, merged, lessened = (home / name / "data/d/t" for name in ("unmerged", "merged", "lessened"))
    if b"only sums of floats" in parts.run("diff", unmerged, merged, exits=(0, 4)).stderr:
        return
    parts.run("diff", unmerged, merged)
    if partitions:
        printed = parts.run("diff", unmerged, lessened, exits=(1,)).stdout.decode()
        differing = [line.split()[0] for line in printed.splitlines()[1:-1] if line.split()[3:4] == ["different"]]
        expect_equal("partitions that differ", differing, partitions[:1])


def cat_where(parts: Program, seed: int, home: Path) -> None:
    """The engine reads every row here: its own use of indexes is not what is tested."""
    generator = Generator(seed)
    with Engine(home / "db") as engine:
        for sql in ("CREATE DATABASE d", "USE d", *generator.table(with_projections=False)):
            engine.raw(sql)
        (home / "db/preprocessed_configs").mkdir(exist_ok=True)
        (home / "db/preprocessed_configs/config.xml").write_text("<clickhouse><timezone>UTC</timezone></clickhouse>")
        names = [column["name"] for column in engine.rows("DESCRIBE t")][:4] + ["_part", "_part_offset"]
        for _ in range(CONDITIONS_PER_TABLE):
            where = generator.condition()
            selected = f"SELECT {', '.join(map(quoted, names))} FROM t WHERE identity(ifNull(toBool({where}), false))"
            try:
                rows = engine.raw(f"{selected} {STORED_ORDER}")
            except EngineError:
                continue
            if "indexHint" not in where:
                printed = parts.run("cat", home / "db/data/d/t", "--columns", ",".join(names), "--where", where).stdout
                expect_equal(where, printed, rows)


JOBS = {job.__name__: job for job in (rewrite, diff, cat_where)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=4)
    parser.add_argument("--only", choices=JOBS)
    parser.add_argument("--keep", type=Path, help="copy the files of a failure here")
    args = parser.parse_args()
    os.environ["TZ"] = "UTC"
    seeds = range(args.first, args.first + args.count)
    runs = [(name, seed) for seed in seeds for name in JOBS if args.only in (None, name)]
    failed = 0
    for name, seed in runs:
        with tempfile.TemporaryDirectory() as home:
            try:
                JOBS[name](Program(args.binary.resolve()), seed, Path(home))
            except (Failure, EngineError) as error:
                failed += 1
                print(f"FAIL {name}, seed {seed}\n     {type(error).__name__}: {str(error)[:800]}", flush=True)
                if args.keep:
                    shutil.copytree(home, args.keep / f"{name}_{seed}", symlinks=True)
    print(f"{len(runs) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
