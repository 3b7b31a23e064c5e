"""Patch parts and pending mutations. The expected rows are those of a twin table in which the engine did the work."""

from __future__ import annotations

import shutil

from fixtures import expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, ROWS, Server
from situations.installing import FREEZE, SMALL_BLOCKS, finish_mutations

HOLD = "SYSTEM STOP MERGES t"
BY_PATCH = "SETTINGS lightweight_delete_mode = 'lightweight_update_force'"
PATCHES = (
    "UPDATE t SET v = 100 WHERE k % 100 = 3",
    "UPDATE t SET v = v + 1 WHERE k < 1500",
    f"DELETE FROM t WHERE k % 7 = 0 {BY_PATCH}",
)


def rows_when_done(server: Server, query: str = ROWS) -> bytes:
    with server.running() as engine:
        finish_mutations(engine)
        return engine.raw(query)


def rows_of_a_twin(server: Server, *statements: str, query: str = ROWS) -> bytes:
    twin = Server(server.parts, server.home / "twin", False)
    twin.home.mkdir()
    twin.configure()
    twin.sql(*statements, "SELECT 1")
    return rows_when_done(twin, query)


def reads_and_merges(server: Server, *statements: str) -> None:
    rows = server.sql(*statements, ROWS)
    server.expect_rows(server.table, rows)
    server.run("merge", server.table, "--in-place")
    server.expect_rows(server.table, rows)
    expect_equal("rows after a restart", rows_when_done(server), rows)


def applies(server: Server, *statements: str, columns: str = "k,v") -> None:
    query = f"SELECT {columns} FROM t ORDER BY ALL"
    rows = rows_of_a_twin(server, *statements, query=query)
    server.sql(*statements, "SELECT 1")
    server.run("merge", server.table, "--apply-mutations", "--in-place")
    server.expect_rows(server.table, rows, "--columns", columns)
    server.run("check", server.table)
    expect_equal("rows after a restart", rows_when_done(server, query), rows)


def patches_by_offset(server: Server) -> None:
    reads_and_merges(server, PATCHABLE, *FILL, *PATCHES)


def patches_in_several_partitions(server: Server) -> None:
    reads_and_merges(server, PATCHABLE.replace("ORDER", "PARTITION BY k % 3 ORDER"), *FILL, *PATCHES)


def patches_after_a_merge(server: Server) -> None:
    inserts = (f"INSERT INTO t SELECT number * 3 + {i}, 7 FROM numbers(1000)" for i in range(3))
    later = "OPTIMIZE TABLE t FINAL", "UPDATE t SET v = 5 WHERE k < 5", FILL[0]
    reads_and_merges(server, f"{PATCHABLE}, apply_patches_on_merge = 0", *inserts, *PATCHES, *later)


def patches_on_late_columns(server: Server) -> None:
    added = "ALTER TABLE t ADD COLUMN twice UInt64 DEFAULT v * 2, ADD COLUMN s LowCardinality(Nullable(String))"
    patches = "UPDATE t SET twice = 1, s = toString(k) WHERE k % 5 = 0", *PATCHES
    reads_and_merges(server, f"{PATCHABLE}, min_bytes_for_wide_part = 0", *FILL, added, *patches)


def patches_reach_indexes_and_projections(server: Server) -> None:
    extras = "v UInt32, INDEX i v TYPE minmax GRANULARITY 1, PROJECTION p (SELECT v, count() GROUP BY v))"
    reads_and_merges(server, PATCHABLE.replace("v UInt32)", extras), *FILL, *PATCHES[:2])
    expect_equal("by the index", server.sql("SELECT count(k) FROM t WHERE v > 99"), b"30\n")
    counted = "SELECT countMerge(`count()`) FROM mergeTreeProjection(d, t, p) WHERE v = 101"
    expect_equal("by the projection", server.sql(counted), b"15\n")


def patches_in_materialize(server: Server) -> None:
    rows = server.sql(PATCHABLE, *FILL, *PATCHES, "ALTER TABLE t ADD PROJECTION p (SELECT v, count() GROUP BY v)", ROWS)
    query = "SELECT v, count() FROM t GROUP BY v ORDER BY v"
    counts = server.sql(query)
    server.run("materialize", server.table, "--projection", "p", "--in-place")
    server.run("check", server.table)
    expect_equal("rows", server.sql(ROWS), rows)
    expect_equal("counts", server.sql(query), counts)


def patches_in_salvage(server: Server) -> None:
    table = f"{SMALL_BLOCKS}, enable_block_number_column = 1, enable_block_offset_column = 1"
    rows = server.sql(table, FILL[0], *PATCHES, "SELECT * FROM t WHERE k >= 100")
    with open(server.table / "all_1_1_0/v.bin", "r+b") as file:
        file.seek(30)
        file.write(b"x")
    server.run("salvage", server.table / "all_1_1_0", "--output", server.out, exits=(1,))
    server.expect_rows(server.out, rows)


def rename(server: Server) -> None:
    reads_and_merges(server, PLAIN, *FILL, HOLD, "ALTER TABLE t RENAME COLUMN v TO w", "INSERT INTO t VALUES (1, 2)")


def rename_of_a_patched_column(server: Server) -> None:
    reads_and_merges(server, PATCHABLE, *FILL, HOLD, *PATCHES, "ALTER TABLE t RENAME COLUMN v TO w")


def drop_and_add(server: Server) -> None:
    changes = "ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD COLUMN v UInt32 DEFAULT 1"
    reads_and_merges(server, PLAIN, *FILL, HOLD, *changes, "INSERT INTO t VALUES (1, 2)")


def no_longer_nullable(server: Server) -> None:
    table = PLAIN.replace("v UInt32", "v Nullable(UInt32)")
    changed = "ALTER TABLE t MODIFY COLUMN v UInt64 DEFAULT 9"
    reads_and_merges(server, table, FILL[0], "INSERT INTO t VALUES (1, NULL)", HOLD, changed)


def mutation_stays_pending(server: Server) -> None:
    statements = PLAIN, *FILL[:2], HOLD, "ALTER TABLE t UPDATE v = v + 1 WHERE 1", FILL[2], FILL[0]
    server.expect_rows(server.table, server.sql(*statements, ROWS))
    names = [part["name"] for part in server.json("merge", server.table, "--in-place")["parts"]]
    expect_equal("parts", names, ["all_1_2_1", "all_4_5_1"])
    expect_equal("rows", rows_when_done(server), rows_of_a_twin(server, *statements))


def every_kind_of_mutation(server: Server) -> None:
    columns = "v UInt32, s String DEFAULT 'none', m UInt64 MATERIALIZED v * 10, a Array(UInt8))"
    table = PLAIN.replace("v UInt32)", columns).replace("ORDER", "PARTITION BY k % 2 ORDER")
    fill = [f"INSERT INTO t SELECT number + {first}, number % 9, 'x', [1] FROM numbers(500)" for first in (0, 400, 900)]
    mutations = (
        "ALTER TABLE t CLEAR COLUMN s",
        "ALTER TABLE t DELETE WHERE v = 0",
        "ALTER TABLE t UPDATE v = intDiv(90, v), s = 'it''s\\n' || s || toString(v) WHERE k % 3 = 0",
        "ALTER TABLE t UPDATE a = [2, 3] IN PARTITION 1 WHERE m > 50",
        "DELETE FROM t WHERE k BETWEEN 10 AND 20 SETTINGS lightweight_deletes_sync = 0",
        "ALTER TABLE t ADD COLUMN late UInt64 DEFAULT k + v",
        "ALTER TABLE t MATERIALIZE COLUMN late",
        "ALTER TABLE t UPDATE v = v + 1 IN PARTITION ID '0' WHERE late > 100",
    )
    last = fill[2].replace("INTO t", "INTO t (k, v, s, a)")
    applies(server, table, *fill[:2], HOLD, *mutations, last, columns="k,v,s,m,a,late")


def clear_in_a_partition(server: Server) -> None:
    table = PLAIN.replace("ORDER", "PARTITION BY k % 2 ORDER")
    applies(server, table, *FILL[:2], HOLD, "ALTER TABLE t CLEAR COLUMN v IN PARTITION 1", FILL[2])


def mutations_between_patches(server: Server) -> None:
    applies(server, PATCHABLE, *FILL, HOLD, PATCHES[0], "ALTER TABLE t UPDATE v = v * 2 WHERE k < 900", PATCHES[2])


def materialize_projection(server: Server) -> None:
    added = "ALTER TABLE t ADD PROJECTION p (SELECT v, count() GROUP BY v)"
    applies(server, PLAIN, *FILL[:2], HOLD, added, "ALTER TABLE t MATERIALIZE PROJECTION p", FILL[2])
    server.run("inspect", server.table, "--require-projection", "p")


def refusal_of(server: Server, *statements: str) -> str:
    server.sql(*statements, "SELECT 1")
    done = server.parts.run("merge", server.table, "--apply-mutations", "--in-place", exits=(4,))
    expect_equal("what was written", sorted(path.name for path in server.table.glob("all_*_*_[1-9]*")), [])
    return done.stderr.decode()


def stuck_mutation_names_its_row(server: Server) -> None:
    table = PLAIN.replace("v UInt32", "v String")
    rows = "INSERT INTO t VALUES (1, '1'), (2, '2'), (3, 'oops'), (4, '4')"
    said = refusal_of(server, table, FILL[0], rows, HOLD, "ALTER TABLE t UPDATE v = toString(toUInt8(v)) WHERE 1")
    expect(all(word in said for word in ("all_2_2_0", "row 2", "'oops'")), said)


def mutation_that_is_not_deterministic(server: Server) -> None:
    said = refusal_of(server, PLAIN, *FILL, HOLD, "ALTER TABLE t UPDATE v = rand() WHERE 1")
    expect("rand" in said, said)


def mutation_that_needs_another_table(server: Server) -> None:
    deleted = "ALTER TABLE t DELETE WHERE k IN (SELECT k FROM u)"
    said = refusal_of(server, PLAIN, "CREATE TABLE u AS t", *FILL, HOLD, deleted)
    expect("d.u" in said, said)


def frozen_with_a_rename(server: Server) -> None:
    with server.running(PLAIN, *FILL, HOLD, "ALTER TABLE t RENAME COLUMN v TO w", FREEZE) as engine:
        server.run("merge", server.root / "shadow/f", "--output", server.out)
        server.expect_rows(server.out, engine.raw(ROWS))
        copy = shutil.copytree(server.root / "shadow/f", server.home / "elsewhere/shadow/f")
        (schema := server.home / "t.sql").write_text(engine.text("SHOW CREATE d.t"))
        server.run("merge", copy, "--schema", schema, "--output", server.home / "blind", exits=(4,))


BLIND = [
    patches_by_offset, patches_in_several_partitions, patches_after_a_merge,
    patches_on_late_columns, patches_reach_indexes_and_projections,
    patches_in_materialize, patches_in_salvage, rename, rename_of_a_patched_column, drop_and_add, no_longer_nullable,
    mutation_stays_pending, every_kind_of_mutation, clear_in_a_partition, mutations_between_patches,
    materialize_projection,
    stuck_mutation_names_its_row, mutation_that_is_not_deterministic, mutation_that_needs_another_table,
    frozen_with_a_rename,
]  # fmt: skip
