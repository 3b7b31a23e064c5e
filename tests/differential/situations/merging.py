"""What a merge assumes, what it leaves behind, and how it goes through a whole server."""

from __future__ import annotations

import os
import shutil
import subprocess
import time

from fixtures import digest, expect, expect_equal
from server import COLUMNS, FILL, PLAIN, ROWS, Server

ACTIVE = "FROM system.parts WHERE database = 'd' AND active"
NOBODY = 65534


def refuses_another_zone(server: Server, keys: str) -> None:
    """It refuses, and its advice to name the zone then works."""
    table = f"CREATE TABLE t (ts DateTime{keys} SETTINGS index_granularity = 8"
    inserts = (f"INSERT INTO t SELECT 1772323200 + (number * 2 + {i}) * 600 FROM numbers(200)" for i in (0, 1))
    query = "SELECT count(), uniqExact(ts) FROM t WHERE toDate(ts) = '2026-03-01'"
    counts = server.sql(table, *inserts, query)
    server.run("merge", server.table, "--in-place", zone="Asia/Tokyo", exits=(4,))
    server.run("merge", server.table, "--in-place", "--timezone", "UTC", zone="Asia/Tokyo")
    expect_equal("rows of a day", server.sql(query), counts)


def zone_of_the_primary_index(server: Server) -> None:
    refuses_another_zone(server, ") ENGINE = MergeTree ORDER BY (toDate(ts), ts)")


def zone_of_a_skip_index(server: Server) -> None:
    refuses_another_zone(server, ", INDEX i toDate(ts) TYPE minmax GRANULARITY 1) ENGINE = MergeTree ORDER BY ts")


def key_shorter_than_the_true_one(server: Server) -> None:
    table = "CREATE TABLE t (g UInt32, id UInt64) ENGINE = ReplacingMergeTree PRIMARY KEY g ORDER BY (g, id)"
    server.sql(table, *(f"INSERT INTO t SELECT number % 10, number FROM numbers({n}, 2000)" for n in (0, 2000)))
    (schema := server.home / "t.sql").write_text(table.replace("(g, id)", "g"))
    command = "merge", shutil.copytree(server.table, server.home / "t"), "--schema", schema, "--output", server.out
    server.run(*command, exits=(4,))
    expect_equal("rows", server.json(*command, "--trust-key")["parts"][0]["rows"], 10)


def block_numbers_by_server_setting(server: Server) -> None:
    server.configure(merge_tree="<enable_block_number_column>1</enable_block_number_column>")
    query = "SELECT k, _block_number FROM t ORDER BY k"
    rows = server.sql(PLAIN, *FILL[:2], "OPTIMIZE TABLE t FINAL", FILL[2], query)
    server.run("merge", server.table, "--in-place")
    expect_equal("rows", server.sql(query), rows)


def every_setting_is_classed(server: Server) -> None:
    settings = "SELECT name, value FROM system.merge_tree_settings WHERE value != '' AND name != 'disk'"
    listed = (row.split("\t") for row in server.sql(PLAIN, *FILL, settings).decode().splitlines())
    stated = ", ".join(f"{name} = '{value}'" for name, value in listed)
    (schema := server.home / "t.sql").write_text(f"{PLAIN} SETTINGS {stated}")
    command = "merge", server.table, "--schema", schema, "--output", server.out
    server.run(*command, "--dry-run")
    schema.write_text(f"{PLAIN} SETTINGS fold_rows_by_moonlight = 1")
    server.run(*command, exits=(4,))
    server.run(*command, "--ignore-setting", "fold_rows_by_moonlight")
    server.expect_rows(server.out, server.sql(ROWS))


def highest_level(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    (server.table / "all_2_2_0").rename(server.table / "all_2_2_4294967295")
    server.run("merge", server.table, "--in-place")
    expect_equal("rows and parts", server.sql("SELECT count(), uniqExact(_part) FROM t"), b"3000\t1\n")


def sources_named_like_scratch(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    copy = shutil.copytree(server.table, server.out / "tmp_parts_copy")
    before = digest(copy)
    server.run("merge", copy, "--schema", server.root / "metadata/d/t.sql", "--output", server.out)
    expect_equal("the sources", digest(copy), before)


def leftover_of_a_killed_root_run(server: Server) -> None:
    """A server that cannot enter a directory in its table does not load the table."""
    server.sql(PLAIN, *["INSERT INTO t SELECT intHash32(number), intHash32(number + 1) FROM numbers(500000)"] * 2)
    owner = NOBODY if os.geteuid() == 0 else os.geteuid()
    subprocess.run(["chown", "-R", str(owner), server.root], check=True)
    slow = "--setting", "default_compression_codec=ZSTD(22)"
    with subprocess.Popen(server.parts.command("merge", server.table, "--in-place", *slow)) as run:
        while run.poll() is None and not list(server.table.glob("tmp*/**/*.bin")):
            time.sleep(0.001)
        run.kill()
    expect_equal("owners", {path.stat().st_uid for path in server.table.glob("tmp*/**/")}, {owner})
    server.run("merge", server.table, "--in-place")
    expect_equal("leftovers", list(server.table.glob("tmp*")), [])


def whole_server(server: Server) -> None:
    """One table is refused, and the others go on."""
    tables = [sql.replace(" t ", f" {name} ") for name in ("t", "u", "odd") for sql in (PLAIN, *FILL)]
    uneven = "ALTER TABLE odd ADD PROJECTION p (SELECT * ORDER BY v)", "INSERT INTO odd VALUES (1, 1)"
    server.sql(*tables, *uneven, f"CREATE TABLE l {COLUMNS} ENGINE = Log", "INSERT INTO l VALUES (1, 1)")
    before = digest(server.root)
    planned = server.json("merge", server.root, "--in-place", "--dry-run", exits=(4,))
    expect(planned["bytes_needed"] > 0 and digest(server.root) == before, "the dry run")
    result = server.json("merge", server.root, "--in-place", exits=(4,))
    expect_equal("merged", [part["table"] for part in result["parts"]], ["d.t", "d.u"])
    expect_equal("refused", [table["table"] for table in result["failed_tables"]], ["d.odd"])
    expect_equal("parts and rows", server.sql(f"SELECT count(), sum(rows) {ACTIVE}"), b"6\t9001\n")


def whole_server_to_a_directory(server: Server) -> None:
    with server.running(*(sql.replace(" t ", f" {name} ") for name in "tu" for sql in (PLAIN, *FILL))) as engine:
        server.run("merge", server.root, "--output", server.out)
        expect_equal("parts", [path.parent.name for path in sorted(server.out.glob("*/all_1_3_1"))], ["d.t", "d.u"])
        expect(server.install(engine), "the install was refused")
        expect_equal("parts and rows", engine.text(f"SELECT count(), sum(rows) {ACTIVE} AND rows > 0"), "2\t6000")


def small_parts_only(server: Server) -> None:
    large = "INSERT INTO t SELECT intHash32(number), intHash32(number + 1) FROM numbers(50000)"
    rows = server.sql(PLAIN, *FILL, large, *FILL, large, FILL[0], ROWS)
    server.run("merge", server.table, "--in-place", "--max-part-size", "100K")
    names = server.sql(f"SELECT name {ACTIVE} ORDER BY name").split()
    expect_equal("parts", names, [b"all_1_3_1", b"all_4_4_0", b"all_5_7_1", b"all_8_8_0", b"all_9_9_0"])
    expect_equal("rows", server.sql(ROWS), rows)


BLIND = [
    zone_of_the_primary_index, zone_of_a_skip_index, key_shorter_than_the_true_one, block_numbers_by_server_setting,
    every_setting_is_classed, highest_level,
    sources_named_like_scratch, leftover_of_a_killed_root_run, whole_server, whole_server_to_a_directory,
    small_parts_only,
]  # fmt: skip
