"""What `check` must find, what it must not call damage, and the remedies that are statements."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from engine import EngineError
from fixtures import Failure, expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, ROWS, Server

WIDE = f"{PLAIN} SETTINGS index_granularity = 100, min_bytes_for_wide_part = 0, min_compress_block_size = 1"
KILL = "KILL MUTATION WHERE database = 'd'"
NOBODY = 65534


def report(server: Server, *flags: object, exits: int, **options: Any) -> Any:
    (table,) = server.json("check", server.table, *flags, exits=(exits,), **options)["tables"]
    return table


def kinds(items: Any) -> set[str]:
    return {item["kind"] for item in items}


def statement_in(finding: Any) -> str:
    """The ALTER TABLE that a remedy ends with."""
    command = str(finding["remedy"]).split("ALTER TABLE ... ")[1]
    return "ALTER TABLE t " + command.removesuffix(" before the part is merged")


def expect_error(server: Server, sql: str) -> None:
    try:
        server.sql(sql)
    except EngineError:
        return
    raise Failure(f"the engine ran {sql}")


def as_stranger(server: Server) -> dict[str, Any]:
    subprocess.run(["chmod", "-R", "a+rwX", server.home], check=True)
    return {"executable": shutil.copy(server.parts.binary, server.home), "user": NOBODY if os.geteuid() == 0 else None}


def unreadable_is_not_damaged(server: Server) -> None:
    server.sql(WIDE.replace("v UInt32", "v UInt32, PROJECTION p (SELECT v, count() GROUP BY v)"), *FILL)
    stranger, part = as_stranger(server), server.table / "all_1_1_0"
    for path in (part, *sorted(part.rglob("*"))):
        mode = path.stat().st_mode
        path.chmod(0)
        table = report(server, "--repair-script", server.home / "repair.sh", exits=3, **stranger)
        expect_equal(f"findings without {path.name}", table["findings"], [])
        expect("all_1_1_0" not in (server.home / "repair.sh").read_text(), "the script touches the part")
        server.run("inspect", server.table, exits=(0, 3), **stranger)
        if path.name in ("v.bin", "columns.txt", "checksums.txt") and path.parent == part:
            server.run("salvage", part, "--fill-defaults", "--output", server.out, exits=(3,), **stranger)
        path.chmod(mode)


def newer_files_are_not_damage(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    (server.table / "all_1_1_0/a_later_record.txt").write_text("1")
    packed = server.table / "all_2_2_0"
    shutil.rmtree(packed)
    packed.mkdir()
    (packed / "data.packed").write_bytes(b"\2" + bytes(99))
    (server.table / "all_3_3_0/checksums.txt").write_text("checksums format version: 9\n")
    unchecked = report(server, exits=4)["not_checked"]
    named = sorted(part for item in unchecked for part in item["parts"])
    expect_equal("parts", named, [f"all_{i}_{i}_0" for i in (1, 2, 3)])


def newer_states_are_not_damage(server: Server) -> None:
    table = "CREATE TABLE t (k UInt8, s AggregateFunction(uniq, UInt64)) ENGINE = AggregatingMergeTree ORDER BY k"
    server.sql(table, "INSERT INTO t SELECT 1, uniqState(number) FROM numbers(9)")
    listing = next(server.table.glob("all_*/columns.txt"))
    for version in (1, 99):
        states = f"AggregateFunction({version}, uniq, UInt64)"
        listing.write_text(f"columns format version: 1\n2 columns:\n`k` UInt8\n`s` {states}\n")
        expect(bool(report(server, exits=0)["not_checked"]), "the states go unmentioned")


def parts_merged_away_meanwhile(server: Server) -> None:
    """The definition comes through a pipe, which holds the run back once it has listed the parts."""
    server.sql(PLAIN, *FILL)
    os.mkfifo(pipe := server.home / "t.sql")
    for command, part in (("check", "all_2_2_0"), ("inspect", "all_3_3_0")):
        arguments = server.parts.command(command, server.table, "--schema", pipe)
        with subprocess.Popen(arguments, stdout=subprocess.PIPE) as run:
            with open(pipe, "w") as file:
                (server.table / part).rename(server.home / part)
                file.write(PLAIN)
            said = run.communicate(timeout=60)[0]
        expect(run.returncode == 0 and (part.encode() in said) == (command == "check"), f"{command}: {said!r}")


def an_assumed_zone_is_no_ground(server: Server) -> None:
    derived = "INDEX i toHour(ts) TYPE set(0), PROJECTION p (SELECT toDate(ts), count() GROUP BY toDate(ts))"
    keys = "PARTITION BY toDate(ts) ORDER BY (toDate(ts), ts) SETTINGS index_granularity = 8"
    rows = "INSERT INTO t SELECT 1772323200 + number * 600 FROM numbers(200)"
    server.sql(f"CREATE TABLE t (ts DateTime, {derived}) ENGINE = MergeTree {keys}", rows)
    unchecked = report(server, exits=4, zone="Asia/Tokyo")["not_checked"]
    doubts = sorted(item["cause"].split(" does not fit")[0] for item in unchecked)
    expect_equal("doubts", doubts, ["index i", "projection p", "the partition", "the primary index"])
    found = kinds(report(server, "--timezone", "Asia/Tokyo", exits=1)["findings"])
    expected = {"wrong_partition", "wrong_primary_index", "wrong_skip_index", "projection_mismatch"}
    expect(found >= expected, f"only {found}")


def deleted_rows_in_a_projection(server: Server) -> None:
    """Some versions leave them there, and serve them."""
    table = PLAIN.replace("v UInt32", "v UInt32, PROJECTION p (SELECT k, v ORDER BY v)")
    settings = "min_bytes_for_wide_part = 0, lightweight_mutation_projection_mode = 'rebuild', index_granularity = 64"
    rows = "INSERT INTO t SELECT number, 999 - number FROM numbers(1000)"
    query = "SELECT count() FROM (SELECT k FROM t WHERE v < 100 ORDER BY v) WHERE NOT ignore(k)"
    served = server.sql(f"{table} SETTINGS {settings}", rows, rows, "DELETE FROM t WHERE k % 2 = 0", query)
    findings = report(server, exits=0 if served == b"100\n" else 1)["findings"]
    remedy = statement_in(findings[-1]).replace(", then", ";ALTER TABLE t").split(";") if findings else []
    expect_equal("rows", server.sql("SET mutations_sync = 1, alter_sync = 1", *remedy, query), b"100\n")
    report(server, exits=0)


def a_value_that_does_not_convert(server: Server) -> None:
    changes = "SYSTEM STOP MERGES t", "ALTER TABLE t MODIFY COLUMN v Int32", KILL
    server.sql(PLAIN.replace("v UInt32", "v String"), "INSERT INTO t VALUES (1, '11'), (2, '4-5')", *changes)
    expect_error(server, ROWS)
    (finding,) = report(server, exits=1)["findings"]
    expect("4-5" in finding["cause"], "the value is not named")
    expect_equal("rows", server.sql(statement_in(finding), ROWS), b"1\t11\n2\t4-5\n")
    report(server, exits=0)


def a_null_reads_as_the_default(server: Server) -> None:
    changes = "SYSTEM STOP MERGES t", "ALTER TABLE t MODIFY COLUMN v UInt8 DEFAULT 3", KILL
    rows = server.sql(PLAIN.replace("v UInt32", "v Nullable(UInt8)"), "INSERT INTO t VALUES (1, NULL)", *changes, ROWS)
    expect_equal("rows", rows, b"1\t3\n")
    report(server, exits=0)


def invalid_signs(server: Server) -> None:
    for column, engine, good in (("Int8", "CollapsingMergeTree(v)", 1), ("UInt8", "ReplacingMergeTree(k, v)", 0)):
        table = f"CREATE TABLE t (k UInt32, v {column}) ENGINE = {engine} ORDER BY k"
        rows = f"INSERT INTO t SETTINGS optimize_on_insert = 0 VALUES (1, {good}), (2, 5)"
        server.sql("DROP TABLE IF EXISTS t SYNC", table, rows)
        (finding,) = report(server, exits=1)["findings"]
        expect_equal("kind", finding["kind"], "invalid_sign")
        mended = f"INSERT INTO t VALUES (2, {good})", "SET mutations_sync = 1", statement_in(finding)
        expect_equal("rows", server.sql(*mended, "SELECT count() FROM t FINAL"), b"2\n")
        report(server, exits=0)


def a_cancelled_rename(server: Server) -> None:
    with server.running(PLAIN, FILL[0], "SYSTEM STOP MERGES t", "ALTER TABLE t RENAME COLUMN v TO w") as engine:
        pending = report(server, exits=0)
        expect("pending_changes" in kinds(pending["notes"]) and "KILL" not in str(pending), "it is misreported")
        engine.raw(KILL)
    (finding,) = report(server, exits=1)["findings"]
    expect_equal("sums", server.sql(statement_in(finding), "SELECT sum(w), sum(v) FROM t"), b"0\t7000\n")
    report(server, exits=0)


def a_range_wider_than_the_rows(server: Server) -> None:
    """The server writes one where an INSERT folds rows. Anywhere else it is damage."""
    table = "CREATE TABLE t (k UInt32, d Date) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(d) ORDER BY k"
    least = server.sql(table, "INSERT INTO t VALUES (1, '2026-01-01'), (1, '2026-01-09')", "SELECT min(d) FROM t")
    is_wrong = least != b"2026-01-09\n"
    expect_equal("the note", "loose_min_max" in kinds(report(server, exits=0)["notes"]), is_wrong)
    from_rows = "SELECT min(d) FROM t SETTINGS optimize_use_implicit_projections = 0"
    expect_equal("min()", server.sql(from_rows), b"2026-01-09\n")
    (schema := server.home / "t.sql").write_text(table.replace("Replacing", ""))
    report(server, "--schema", schema, "--trust-schema", exits=int(is_wrong))
    expect_equal("min() after a merge", server.sql("OPTIMIZE TABLE t FINAL", "SELECT min(d) FROM t"), b"2026-01-09\n")


def pending_work_is_listed(server: Server) -> None:
    changes = "UPDATE t SET v = 1 WHERE k < 1500", "SYSTEM STOP MERGES t", "ALTER TABLE t DELETE WHERE k = 5"
    server.sql(PATCHABLE, *FILL, *changes)
    (table,) = server.json("inspect", server.table)["tables"]
    expect_equal("patches", [patch["parts_to_do"] for patch in table["patch_parts"]], [2])
    expect_equal("mutations", [mutation["parts_to_do"] for mutation in table["pending_mutations"]], [3])
    expect_equal("notes", [note["kind"] for note in report(server, exits=0)["notes"]], ["pending_changes"] * 2)


def drafts_find_hashed_keys_and_states(server: Server) -> None:
    columns = "(id UInt64, site String, day Date, total SimpleAggregateFunction(sum, UInt64))"
    rows = "SELECT intHash64(number), toString(number % 97), toDate('2026-01-01') + number % 3, 1 FROM numbers(3000)"
    keys = [
        ("cityHash64(site) % 4", "(day, xxHash32(site), id)"),
        ("(toMonday(day), id % 3)", "(cityHash64(site, id), id)"),
    ]
    for partition, order in keys:
        table = f"CREATE TABLE t {columns} ENGINE = AggregatingMergeTree PARTITION BY {partition} ORDER BY {order}"
        server.sql("DROP TABLE IF EXISTS t SYNC", f"{table} SETTINGS index_granularity = 100", f"INSERT INTO t {rows}")
        loose = Path(shutil.copytree(server.table, server.home / str(len(order)) / "u"))
        draft = server.run("inspect", loose, "--draft-schema").decode()
        described = "SELECT engine, partition_key, sorting_key FROM system.tables WHERE database = 'd' AND name = "
        theirs = server.sql("DROP TABLE IF EXISTS u SYNC", draft, f"{described}'u'")
        expect_equal("the draft's keys", theirs, server.sql(f"{described}'t'"))


def column_sizes_and_codecs(server: Server) -> None:
    table = "CREATE TABLE t (k UInt32 CODEC(Delta, ZSTD(3)), v UInt32) ENGINE = MergeTree ORDER BY k"
    settings = "min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0"
    server.sql(f"{table} SETTINGS {settings}", FILL[0], FILL[0].replace("1000", "3000"))
    for part in server.json("inspect", server.table, "--columns")["tables"][0]["parts"]:
        found = [(column["compression_codec"], column["column_data_uncompressed_bytes"]) for column in part["columns"]]
        expect_equal(part["part_type"], found, [("Delta, ZSTD", 4 * part["rows"]), ("LZ4", 4 * part["rows"])])


CASES = [
    unreadable_is_not_damaged, newer_files_are_not_damage, newer_states_are_not_damage, parts_merged_away_meanwhile,
    deleted_rows_in_a_projection, a_value_that_does_not_convert, a_null_reads_as_the_default, invalid_signs,
    a_cancelled_rename, a_range_wider_than_the_rows, pending_work_is_listed, drafts_find_hashed_keys_and_states,
    column_sizes_and_codecs,
]  # fmt: skip
BLIND = [an_assumed_zone_is_no_ground]
