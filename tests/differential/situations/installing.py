"""The install script puts the parts in, or stops having changed no row, whatever has happened to the table."""

from __future__ import annotations

import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine import Engine, EngineError
from fixtures import expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, ROWS, Server

SMALL_BLOCKS = f"{PLAIN} SETTINGS index_granularity = 100, min_bytes_for_wide_part = 0, min_compress_block_size = 1"
FREEZE = "ALTER TABLE t FREEZE WITH NAME 'f'"


def active_parts(engine: Engine) -> int:
    return int(engine.text("SELECT count() FROM system.parts WHERE table = 't' AND active AND rows > 0"))


def finish_mutations(engine: Engine) -> None:
    engine.raw("SYSTEM START MERGES t")
    deadline = time.monotonic() + 30
    while engine.text("SELECT countIf(NOT is_done) FROM system.mutations") != "0":
        expect(time.monotonic() < deadline, "a mutation does not finish")
        time.sleep(0.05)


def merged(server: Server, path: Path, *flags: object) -> Any:
    return server.json("merge", path, "--output", server.out, *flags)


def carried_elsewhere(server: Server, engine: Engine) -> Any:
    """The merge of a frozen copy that shows nothing of its live table."""
    copy = shutil.copytree(next(server.root.glob("shadow/f/store/*/*")), server.home / "t")
    (schema := server.home / "t.sql").write_text(engine.text("SHOW CREATE d.t"))
    return merged(server, copy, "--schema", schema)


def expect_stop(server: Server, engine: Engine, result: Any, query: str = ROWS) -> None:
    rows = engine.raw(query)
    expect(not server.install(engine, result), "the script did not stop")
    expect_equal("rows", engine.raw(query), rows)


def follow_printed_steps(text: str, engine: Engine, table: Path) -> None:
    shell, _, sql = text.partition("To install:")[2].partition("  2. ")
    steps = [[line.strip() for line in block.splitlines() if line.startswith(" " * 7)] for block in (shell, sql)]
    subprocess.run(["sh", "-ec", "\n".join(steps[0])], check=True, env={"TABLE": str(table), "PATH": "/usr/bin:/bin"})
    for statement in steps[1]:
        engine.raw(statement)


def no_step_changes_a_row(server: Server) -> None:
    """OPTIMIZE stands in for a background merge at the worst moment."""
    with server.running(PLAIN.replace("ORDER", "PARTITION BY k % 2 ORDER"), *FILL) as engine:
        rows = engine.raw(ROWS)

        def meanwhile() -> None:
            with suppress(EngineError):
                engine.raw("OPTIMIZE TABLE t FINAL")
            expect_equal("rows between two statements", engine.raw(ROWS), rows)

        expect(server.install(engine, merged(server, server.table), meanwhile), "the script stopped")
        expect_equal("parts", active_parts(engine), 2)
        expect_equal("detached sources", engine.text("SELECT count() FROM system.detached_parts"), "6")


def printed_steps_work(server: Server) -> None:
    name = "`it's; a \"table\"`"
    with server.running(PLAIN, *FILL, f"RENAME TABLE t TO {name}") as engine:
        table = next((server.root / "data/d").iterdir())
        text = server.run("merge", table, "--output", server.home / "my parts").decode()
        follow_printed_steps(text, engine, table)
        expect_equal("rows and parts", engine.text(f"SELECT count(), uniqExact(_part) FROM {name}"), "3000\t1")


def script_file_runs_once(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        result = merged(server, server.table, "--install-script", file := server.home / "install.sql")
        written = [line.removesuffix(";") for line in file.read_text().splitlines() if not line.startswith("--")]
        expect_equal("the file", written, result["install"])
        expect(server.install(engine, result), "the script stopped")
        expect_stop(server, engine, result | {"parts": []})


def table_moved_on(server: Server) -> None:
    """It stops, and its advice to make the parts again then works."""
    with server.running(PLAIN, *FILL, FREEZE) as engine:
        result = merged(server, server.root / "shadow/f")
        engine.raw("OPTIMIZE TABLE t FINAL")
        expect_stop(server, engine, result)
        shutil.rmtree(server.table / "detached" / result["parts"][0]["name"])
        expect(server.install(engine, merged(server, server.table)), "the second script stopped")
        expect_equal("rows", engine.text("SELECT count() FROM t"), "3000")


def same_names_other_rows(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        result = merged(server, server.table)
        for sql in ("DROP TABLE t SYNC", PLAIN, *(insert.replace(", 7", ", 8") for insert in FILL)):
            engine.raw(sql)
        expect_stop(server, engine, result)


def incomplete_copy(server: Server) -> None:
    with server.running(PLAIN, *FILL) as engine:
        result = merged(server, server.table)
        Path(result["parts"][0]["path"], "data.bin").write_bytes(b"")
        expect_stop(server, engine, result)


def unseen_mutation(server: Server) -> None:
    with server.running(PLAIN, *FILL, "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE k < 500", FREEZE) as engine:
        expect_stop(server, engine, carried_elsewhere(server, engine))
        finish_mutations(engine)
        expect_equal("rows", engine.text("SELECT count() FROM t"), "2500")


def unseen_patch(server: Server) -> None:
    with server.running(PATCHABLE, *FILL, "UPDATE t SET v = 100 WHERE k < 10", FREEZE) as engine:
        expect_stop(server, engine, carried_elsewhere(server, engine))


def patch_that_was_applied(server: Server) -> None:
    """It stops, and its advice to apply the patches first then works."""
    with server.running(PATCHABLE, *FILL, "UPDATE t SET v = 100 WHERE k < 10") as engine:
        rows = engine.raw(ROWS)
        expect_stop(server, engine, merged(server, server.table))
        engine.raw("ALTER TABLE t APPLY PATCHES")
        finish_mutations(engine)
        expect(server.install(engine, merged(server, server.table)), "the second script stopped")
        expect_equal("rows", engine.raw(ROWS), rows)


def mutations_that_were_applied(server: Server) -> None:
    changes = "ALTER TABLE t RENAME COLUMN v TO w", "ALTER TABLE t UPDATE w = w + 1 WHERE k < 20"
    with server.running(PLAIN, *FILL, "SYSTEM STOP MERGES t", *changes) as engine:
        expect(server.install(engine, merged(server, server.table, "--apply-mutations")), "the script stopped")
        finish_mutations(engine)
        expect_equal("sum", engine.text("SELECT sum(w) FROM t"), str(20 * 8 + 2980 * 7))


def newer_version_arrived(server: Server) -> None:
    with server.running(PLAIN.replace("MergeTree", "ReplacingMergeTree"), *FILL) as engine:
        result = merged(server, server.table)
        engine.raw("INSERT INTO t VALUES (5, 99)")
        expect_stop(server, engine, result, "SELECT * FROM t FINAL ORDER BY ALL")


def backup_into_an_empty_table(server: Server) -> None:
    backup = server.home / "backup"
    with server.running(PLAIN, *FILL, f"BACKUP TABLE t TO File('{backup}')") as engine:
        rows = engine.raw(ROWS)
        expect_stop(server, engine, merged(server, backup))
        engine.raw("DROP TABLE t SYNC")
        engine.raw(PLAIN)
        follow_printed_steps(server.run("merge", backup, "--output", server.out).decode(), engine, server.table)
        expect_equal("rows", engine.raw(ROWS), rows)


def backup_in_place_of_its_sources(server: Server) -> None:
    backup = server.home / "backup"
    with server.running(PLAIN, *FILL, f"BACKUP TABLE t TO File('{backup}')") as engine:
        expect(server.install(engine, merged(server, backup, "--install-as", "replacement")), "the script stopped")
        expect_equal("rows and parts", engine.text("SELECT count(), uniqExact(_part) FROM t"), "3000\t1")


def materialized_projection(server: Server) -> None:
    with server.running(PLAIN, *FILL, "ALTER TABLE t ADD PROJECTION p (SELECT v, count() GROUP BY v)") as engine:
        result = server.json("materialize", server.table, "--projection", "p", "--output", server.out)
        expect(server.install(engine, result), "the script stopped")
        counted = engine.text("SELECT v, count() FROM t GROUP BY v SETTINGS force_optimize_projection = 1")
        expect_equal("the projection's rows", counted, "7\t3000")


def salvage_from(server: Server, place: str, cut: bool = False) -> None:
    server.sql(SMALL_BLOCKS, *FILL)
    broken = (server.table / "all_3_3_0").rename(server.table / place)
    data = (broken / "v.bin").read_bytes()
    (broken / "v.bin").write_bytes(data[:-1] if cut else data[:30] + b"x" + data[31:])
    text = server.run("salvage", broken, "--output", server.out, exits=(1,)).decode()
    with server.running() as engine:
        follow_printed_steps(text, engine, server.table)
        expect_equal("rows", engine.text("SELECT count(), sum(v) FROM t"), "2900\t20300")


def salvage_of_an_active_part(server: Server) -> None:
    salvage_from(server, "all_3_3_0")


def salvage_of_a_part_that_will_not_load(server: Server) -> None:
    salvage_from(server, "all_3_3_0", cut=True)


def salvage_of_a_detached_part(server: Server) -> None:
    salvage_from(server, "detached/broken_all_3_3_0")


def salvage_of_a_detached_part_of_the_same_name(server: Server) -> None:
    salvage_from(server, "detached/all_3_3_0")


BLIND = [
    no_step_changes_a_row, printed_steps_work, script_file_runs_once, table_moved_on, same_names_other_rows,
    incomplete_copy, unseen_mutation, unseen_patch, patch_that_was_applied, mutations_that_were_applied,
    newer_version_arrived,
    backup_into_an_empty_table, backup_in_place_of_its_sources, materialized_projection, salvage_of_an_active_part,
    salvage_of_a_part_that_will_not_load, salvage_of_a_detached_part, salvage_of_a_detached_part_of_the_same_name,
]  # fmt: skip
