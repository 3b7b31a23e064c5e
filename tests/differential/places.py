"""The places in which a server leaves tables: both kinds of database, detached/, FREEZE and BACKUP."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from engine import CONFIG, Engine
from fixtures import Program, expect, expect_equal

SETUP = """SET allow_deprecated_database_ordinary = 1, allow_deprecated_syntax_for_merge_tree = 1
CREATE DATABASE d
CREATE DATABASE `o-x` ENGINE = Ordinary
CREATE TABLE d.t (k UInt32, s String, a Array(UInt8), PROJECTION p (SELECT s, count() GROUP BY s)) \
    ENGINE = MergeTree PARTITION BY k % 2 ORDER BY k SETTINGS min_bytes_for_wide_part = 0
CREATE MATERIALIZED VIEW d.mv ENGINE = SummingMergeTree ORDER BY s AS SELECT s, count() c FROM d.t GROUP BY s
CREATE TABLE `o-x`.`é t` (k UInt32, s String) ENGINE = MergeTree ORDER BY k
CREATE TABLE `o-x`.old (day Date, k UInt32) ENGINE = MergeTree(day, k, 8192)
CREATE TABLE d.log (k UInt8) ENGINE = Log
INSERT INTO d.log VALUES (1)
INSERT INTO `o-x`.old VALUES ('2020-01-05', 1), ('2020-01-09', 2)
INSERT INTO d.t SELECT number, toString(number % 3), [] FROM numbers(10)
INSERT INTO d.t SELECT number, toString(number % 3), [] FROM numbers(10)
INSERT INTO `o-x`.`é t` VALUES (1, 'a')
INSERT INTO `o-x`.`é t` VALUES (1, 'a')
ALTER TABLE d.t FREEZE WITH NAME 'snap'
ALTER TABLE `o-x`.`é t` FREEZE WITH NAME 'snap'
BACKUP DATABASE d, DATABASE `o-x` TO File('{home}/full')
BACKUP TABLE d.t TO File('{home}/hashed') SETTINGS data_file_name_generator = 'checksum'
BACKUP TABLE d.t TO File('{home}/incremental') SETTINGS base_backup = File('{home}/full')"""
ROWS = "SELECT database || '.' || table AS name, sum(rows) AS rows FROM system.parts WHERE active GROUP BY name"


def rows_by_table(parts: Program, path: Path) -> dict[str, int]:
    """Also makes sure that each table is sound, and that its definition was found."""
    for report in parts.json("check", path)["tables"]:
        # A data root also names the copies in its shadow/, which are checked by paths of their own.
        causes = {item["cause"] for item in report["not_checked"]} - {"the FREEZE copies in shadow/: snap"}
        expect_equal(f"not checked in {report['path']}", causes, set())
    return {table["name"]: table["total_rows"] for table in parts.json("inspect", path)["tables"]}


def check(parts: Program) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, live = Path(scratch), Path(scratch, "live")
        live.mkdir()
        allowed = f"<backups><allowed_path>{home}</allowed_path></backups></clickhouse>"
        (live / "reference-config.xml").write_text(CONFIG.replace("</clickhouse>", allowed))
        with Engine(live) as engine:
            for sql in SETUP.format(home=home).split("\n"):
                engine.raw(sql)
            theirs = {row["name"]: int(row["rows"]) for row in engine.rows(ROWS)}
            second_part = engine.raw("SELECT * FROM d.t WHERE _part = '0_3_3_0'")
            expect_equal("data root", rows_by_table(parts, live), theirs)
            engine.raw("ALTER TABLE d.t DETACH PART '0_3_3_0'")
        expect_equal("FREEZE", rows_by_table(parts, live / "shadow/snap"), {n: theirs[n] for n in ("d.t", "o-x.é t")})
        # A backup holds a view's inner table under the view's own name.
        in_backup = {"d.mv" if ".inner" in name else name: rows for name, rows in theirs.items()}
        expect_equal("BACKUP", rows_by_table(parts, home / "full"), in_backup)
        expect_equal("BACKUP by checksum", rows_by_table(parts, home / "hashed"), {"d.t": theirs["d.t"]})
        expect_equal("incremental BACKUP", rows_by_table(parts, home / "incremental"), {"d.t": theirs["d.t"]})

        expect(not (home / "full/data/d/t/0_3_3_0").exists(), "the backup stores a duplicate part after all")
        for path in (home / "full/data/d/t/0_3_3_0", live / "data/d/t/detached"):
            expect_equal(f"rows of {path}", parts.run("cat", path).stdout, second_part)
        parts.run("merge", home / "full/data/d/t", "--output", home / "merged")
        expect_equal("merged rows", parts.json("inspect", home / "merged")["tables"][0]["total_rows"], theirs["d.t"])

        # Old servers link by absolute paths, which lead nowhere in a copy.
        before = rows_by_table(parts, live)
        (live / "metadata/d").unlink()
        shutil.rmtree(live / "data/d")
        expect_equal("without links", rows_by_table(parts, live), before)
