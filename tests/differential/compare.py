"""Attach written parts as table o.t, and hold that table against ClickHouse's own result in d.t."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from engine import Engine
from fixtures import expect, expect_equal

STORED_ORDER = "ORDER BY _partition_id, toUInt64(splitByChar('_', _part)[2]), _part_offset"


def quoted(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def values(engine: Engine, source: str) -> str:
    """A select list for the stored columns. States are finalized: equal states need not be equal bytes."""
    columns = [c for c in engine.rows(f"DESCRIBE {source}") if c["default_type"] not in ("ALIAS", "EPHEMERAL")]
    return ", ".join(
        f"finalizeAggregation({quoted(c['name'])})" if c["type"].startswith("AggregateFunction") else quoted(c["name"])
        for c in columns
    )


def attach_to(engine: Engine, db: str, parts: Iterable[Path]) -> None:
    engine.raw(f"SYSTEM STOP MERGES {db}.t")
    detached = Path(engine.text(f"SELECT data_paths[1] FROM system.tables WHERE database = '{db}'"), "detached")
    for part in sorted(parts, key=lambda p: int(p.name.split("_")[1])):
        shutil.copytree(part, detached / part.name, copy_function=shutil.copyfile)
        engine.raw(f"ALTER TABLE {db}.t ATTACH PART '{part.name}'")


def attach(engine: Engine, parts: Iterable[Path]) -> None:
    """Create o.t like d.t, attach the parts, and have ClickHouse verify them."""
    engine.raw("CREATE DATABASE o")
    engine.raw("CREATE TABLE o.t AS d.t")
    engine.raw("ALTER TABLE o.t MODIFY SETTING primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns = 1")
    attach_to(engine, "o", parts)
    for row in engine.rows("CHECK TABLE o.t SETTINGS check_query_single_value_result = 0"):
        expect(row["is_passed"] and not row["message"], f"CHECK TABLE: {row}")


def same_answer(engine: Engine, what: str, sql: str) -> None:
    """Run a query, in which {db} names the database, on both tables."""
    ours, theirs = (engine.raw(sql.replace("{db}", db)) for db in ("o", "d"))
    expect_equal(what, ours, theirs)


def same_rows(engine: Engine) -> None:
    select = f"SELECT {values(engine, 'd.t')} FROM {{db}}.t"
    same_answer(engine, "rows", f"{select} {STORED_ORDER}")
    # Reading short ranges makes the engine seek through the marks of every stream.
    longest = int(engine.text("SELECT max(rows) FROM system.parts WHERE database = 'd' AND active"))
    offsets = ", ".join(str(longest * i // 7) for i in range(1, 7))
    same_answer(engine, "rows read through marks", f"{select} WHERE _part_offset IN ({offsets}) {STORED_ORDER}")


def true_primary_index(engine: Engine) -> None:
    """Every index entry is the key of its granule's first row."""
    key = re.sub(r" DESC\b", "", engine.text("SELECT primary_key FROM system.tables WHERE database = 'o'"))
    if not key:
        return
    for part in engine.text("SELECT name FROM system.parts WHERE database = 'o' AND active").split():
        index = f"FROM mergeTreeIndex(o, t) WHERE part_name = '{part}' AND rows_in_granule > 0 ORDER BY mark_number"
        sizes = [int(n) for n in engine.text(f"SELECT rows_in_granule {index}").split()]
        starts = ", ".join(str(sum(sizes[:i])) for i in range(len(sizes)))
        entries = engine.raw(f"SELECT * EXCEPT (part_name, mark_number, rows_in_granule) {index}")
        firsts = f"SELECT {key} FROM o.t WHERE _part = '{part}' AND _part_offset IN ({starts}) ORDER BY _part_offset"
        # A projection would be read with its own name for _part.
        expect_equal("primary index", entries, engine.raw(f"{firsts} SETTINGS optimize_use_projections = 0"))


def same_metadata(engine: Engine) -> None:
    parts = "FROM system.parts WHERE database = '{db}' AND active"
    fields = "partition, part_type, rows, min_date, max_date, min_time, max_time, default_compression_codec"
    fields += ", data_uncompressed_bytes > 0, arraySort(projections), delete_ttl_info_min, delete_ttl_info_max"
    same_answer(engine, "system.parts", f"SELECT {fields} {parts} ORDER BY partition_id, min_block_number")
    size = f"SELECT sum(bytes_on_disk) {parts}"
    ours, theirs = (int(engine.text(size.replace("{db}", db))) for db in ("o", "d"))
    expect(ours <= theirs * 1.1 + 8192, f"{ours} bytes on disk, ClickHouse's result has {theirs}")


def same_projections(engine: Engine) -> None:
    parts = "FROM system.projection_parts WHERE database = '{db}' AND active"
    fields = "partition_id, name, rows, is_broken, default_compression_codec"
    same_answer(engine, "system.projection_parts", f"SELECT {fields} {parts} ORDER BY ALL")
    for name in engine.text(f"SELECT DISTINCT name {parts}".replace("{db}", "d")).split():
        select = values(engine, f"mergeTreeProjection(d, t, {name})")
        source = f"mergeTreeProjection({{db}}, t, {name})"
        same_answer(engine, f"rows of projection {name}", f"SELECT toString(({select})) AS r FROM {source} ORDER BY r")


def same_queries(engine: Engine, queries: list[str]) -> None:
    """Each query gives the same answer, and prunes about as well."""
    engine.raw("SET optimize_use_projections = 1, use_query_condition_cache = 0, use_skip_indexes_on_data_read = 0")
    # A merge by parts leaves column statistics to the server.
    engine.raw("SET use_statistics_for_part_pruning = 0")
    for sql in queries:
        answers, marks = [], []
        for db in ("o", "d"):
            engine.raw(f"USE {db}")
            answers.append(engine.raw(sql))
            marks.append(sum(int(row["marks"]) for row in engine.rows(f"EXPLAIN ESTIMATE {sql}")))
        expect_equal(sql, *answers)
        expect(marks[0] <= marks[1] * 1.5 + 4, f"{sql}: reads {marks[0]} marks, in ClickHouse's result {marks[1]}")


def no_newer_layout(sources: Iterable[Path], written: Iterable[Path]) -> None:
    """The server that wrote the sources can read the result."""

    def features(parts: Iterable[Path]) -> set[str]:
        files = [f for part in parts for f in part.rglob("*")]
        layouts = (".cmrk", ".cidx", "serialization.json", "substreams")
        found = {name for name in layouts for f in files if name in f.name}
        versioned = any(f.name == "serialization.json" and "types_serialization" in f.read_text() for f in files)
        return found | ({"type versions"} if versioned else set())

    newer = features(written) - features(sources)
    expect(not newer, f"the result uses {sorted(newer)}, which no source does")


def same_table(engine: Engine, parts: Iterable[Path], queries: list[str]) -> None:
    attach(engine, parts)
    engine.raw("SET optimize_use_projections = 0")
    same_rows(engine)
    true_primary_index(engine)
    same_metadata(engine)
    same_projections(engine)
    same_queries(engine, queries)
