"""The repair script, and the commands of each finding, followed to the letter and judged by the engine."""

from __future__ import annotations

import os
import random
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from client import serving
from fixtures import digest, expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, ROWS, Server

SMALL_BLOCKS = "index_granularity = 100, min_compress_block_size = 1"
WIDE = f"{PLAIN} SETTINGS {SMALL_BLOCKS}, min_bytes_for_wide_part = 0"
COUNT = "SELECT count() FROM t"


def shell(server: Server, *arguments: str, exits: int = 0) -> str:
    env = {**os.environ, "TZ": "UTC", "PATH": f"{server.parts.binary.parent}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", *arguments], cwd=server.home, env=env, capture_output=True, text=True, timeout=300)
    expect(done.returncode == exits, f"sh exited {done.returncode}: {done.stderr[-600:]} {done.stdout[:1500]}")
    return done.stdout + done.stderr


def write_script(server: Server, exits: tuple[int, ...] = (1,)) -> None:
    server.run("check", server.root, "--repair-script", server.home / "repair.sh", exits=exits)


def repair(server: Server, exits: tuple[int, ...] = (1,), decides: bool = False) -> None:
    """Runs the script, up to a clean check. With `decides`, healthy parts then give way where it has left that open."""
    before = Counter(digest(server.root / "store").values())
    write_script(server, exits)
    if "UNDECIDED" in shell(server, "-c", "sh repair.sh || echo UNDECIDED"):
        expect(decides, "the script left damage")
        for table in sorted(server.root.glob("data/d/*")):
            server.run("repair", table, "--detach-healthy")
    after = digest(server.root / "store")
    expect(not before - Counter(after.values()), "the script destroyed a file")
    shell(server, "repair.sh")
    expect(digest(server.root / "store") == after, "a second run changed something")
    server.run("check", server.root)


def follow_commands(server: Server) -> None:
    for table in server.json("check", server.root, exits=(0, 1))["tables"]:
        for finding in table["findings"] + table["notes"]:
            for command in finding["commands"]:
                shell(server, "-c", command)
    server.run("check", server.root)


def flip(file: Path, at: int = 30) -> None:
    data = bytearray(file.read_bytes())
    data[at % len(data)] ^= 0x10
    file.write_bytes(data)


def empty(part: Path) -> None:
    for file in part.rglob("*"):
        if file.is_file():
            file.write_bytes(b"")


def merge_keeping_sources(server: Server, table: Path, optimize: str) -> None:
    """As in the minutes after a merge, when a crash is most likely to break its result."""
    kept = Path(shutil.copytree(table, server.home / "kept"))
    server.sql(optimize)
    for part in kept.glob("*_*_*"):
        if not (table / part.name).exists():
            part.rename(table / part.name)
    shutil.rmtree(kept)


# A harm returns how many of the part's rows it may cost. Parts have granules of 100 rows.
Harm = Callable[[Path, random.Random], int]
ALL_ROWS = 10**9


def flip_data(part: Path, chance: random.Random) -> int:
    file = chance.choice(sorted(f for f in part.glob("*.bin") if f.stat().st_size and not f.name.startswith("_")))
    flip(file, chance.randrange(10**6))
    return 200


def lose_any_file(part: Path, chance: random.Random) -> int:
    file = chance.choice(sorted(f for f in part.rglob("*") if f.is_file() and f.stat().st_size))
    sound = file.read_bytes()
    left = chance.choice([None, sound[: len(sound) // 2], bytes(len(sound))])
    if left is None:
        file.unlink()
    else:
        file.write_bytes(left)
    is_vital = file.suffix == ".bin" or "mrk" in file.suffix or file.name == "columns_substreams.txt"
    return ALL_ROWS if is_vital and file.parent == part and not file.name.startswith("skp_") else 0


def lose_metadata(part: Path, chance: random.Random) -> int:
    (part / chance.choice(["checksums.txt", "columns.txt", "count.txt", "primary.cidx", "partition.dat"])).unlink()
    return 0


def lose_projection(part: Path, chance: random.Random) -> int:
    shutil.rmtree(part / "p.proj")
    return 0


def empty_part(part: Path, chance: random.Random) -> int:
    empty(part)
    return ALL_ROWS


def add_stray_file(part: Path, chance: random.Random) -> int:
    (part / chance.choice(["it's $(a) stray", "p.proj/core"])).write_text("x")
    return 0


def misname(part: Path, chance: random.Random) -> int:
    part.rename(part.with_name("9" + part.name))
    return 0


def break_format_version(part: Path, chance: random.Random) -> int:
    (part.parent / "format_version.txt").write_text(chance.choice(["", "1\n", "0"]))
    return 0


HARMS: list[Harm] = [
    flip_data, flip_data, lose_any_file, lose_any_file, lose_any_file, lose_metadata, lose_projection, empty_part,
    add_stray_file, misname, break_format_version,
]  # fmt: skip
TABLES = {"t": "min_bytes_for_wide_part = 0", "u": "min_bytes_for_wide_part = 1000000000"}


def fill_tables(server: Server) -> None:
    derived = "INDEX i v TYPE minmax, PROJECTION p (SELECT v, count() GROUP BY v)"
    for name, layout in TABLES.items():
        columns = f"(k UInt32, v UInt32, s String, {derived})"
        inserts = [
            f"INSERT INTO {name} SELECT number, number % 9, hex(number) FROM numbers({first}, 400)"
            for first in range(0, 2400, 400)
        ]
        create = f"CREATE TABLE {name} {columns} ENGINE = MergeTree PARTITION BY intDiv(k, 1200) ORDER BY k"
        server.sql(f"{create} SETTINGS {SMALL_BLOCKS}, {layout}", *inserts)
        merge_keeping_sources(server, server.root / "data/d" / name, f"OPTIMIZE TABLE {name} PARTITION 1 FINAL")


def random_damage(server: Server) -> None:
    """PARTS_REPAIR_SEEDS=first:last plays other rounds."""
    fill_tables(server)
    sound = shutil.copytree(server.root, server.home / "sound", symlinks=True)
    first, last = map(int, os.environ.get("PARTS_REPAIR_SEEDS", "1:10").split(":"))
    for seed in range(first, last + 1):
        chance, may_lose, done = random.Random(seed), Counter[str](), []
        for name in TABLES:
            parts = sorted((server.root / "data/d" / name).glob("*_*_*"))
            for part in chance.sample(parts, chance.randint(1, 4)):
                rows, harm = int((part / "count.txt").read_text()), chance.choice(HARMS)
                if harm is not misname or part.name.startswith("0_"):
                    may_lose[name] += min(rows, harm(part, chance))
                    done.append(f"{harm.__name__} {name}/{part.name}")
        try:
            repair(server, exits=(0, 1), decides=True)
            expect_rows_within(server, may_lose)
        except Exception as failure:
            failure.args = (f"seed {seed}, {done}: {failure}",)
            raise
        shutil.rmtree(server.root)
        shutil.copytree(sound, server.root, symlinks=True)


def expect_rows_within(server: Server, may_lose: Counter[str]) -> None:
    with server.running() as engine:
        for name in TABLES:
            is_true = "k < 2400 AND v = k % 9 AND s = hex(k)"
            rows, distinct = map(int, engine.text(f"SELECT count(), uniqExactIf(k, {is_true}) FROM {name}").split())
            expect(rows == distinct >= 2400 - may_lose[name], f"{name}: {rows} rows, of which {distinct} are true")
            projected = engine.text(f"SELECT sum(n) FROM (SELECT v, count() AS n FROM {name} GROUP BY v)")
            expect_equal("rows in the projection", int(projected), rows)
            verdict = engine.text(f"CHECK TABLE {name} SETTINGS check_query_single_value_result = 1")
            expect_equal("CHECK TABLE", verdict, "1")


def damage_a_server(server: Server) -> None:
    """Two tables with a damaged part of one name, an emptied part, and a projection that disagrees with its part."""
    stale = (
        "CREATE TABLE r (k UInt32, v UInt32, PROJECTION p (SELECT v, count() GROUP BY v)) ENGINE = ReplacingMergeTree "
        "ORDER BY k SETTINGS deduplicate_merge_projection_mode = 'ignore'",
        *[FILL[0].replace("INTO t", "INTO r")] * 2,
        "OPTIMIZE TABLE r FINAL",
    )
    server.sql(WIDE, *FILL, "CREATE TABLE u AS t", FILL[1].replace("INTO t", "INTO u"), *stale)
    for table in "tu":
        flip(server.root / "data/d" / table / "all_1_1_0/v.bin")
    empty(server.table / "all_3_3_0")


def expect_server_mended(server: Server) -> None:
    counts = "SELECT (SELECT count() FROM t), (SELECT count() FROM u), (SELECT count() FROM r GROUP BY v)"
    expect_equal("rows", server.sql(counts), b"1900\t900\t1000\n")


def a_server_by_script(server: Server) -> None:
    damage_a_server(server)
    repair(server)
    expect_server_mended(server)


def a_server_by_commands(server: Server) -> None:
    damage_a_server(server)
    follow_commands(server)
    expect_server_mended(server)


def the_script_is_the_printed_commands(server: Server) -> None:
    damage_a_server(server)
    write_script(server)
    *steps, last = (line for line in (server.home / "repair.sh").read_text().splitlines() if line[:1] not in "#")
    tables = server.json("check", server.root, exits=(1,))["tables"]
    expect_equal("steps", steps, [line for table in tables for item in table["findings"] for line in item["commands"]])
    expect(len(steps) == 4 and last.startswith("parts check "), f"the script is {steps} and {last}")


def through_the_client(server: Server) -> None:
    server.sql(WIDE, *FILL)
    flip(server.table / "all_1_1_0/v.bin")
    with server.running() as engine, serving(lambda sql: engine.text(sql, "TSV")) as client:
        result = server.json("repair", server.table, "--client", client)
        expect_equal("rows", int(engine.text(COUNT + " WHERE v = 7")), 3000 - result["repairs"][0]["lost_rows"])


def not_while_the_server_runs(server: Server) -> None:
    server.sql(WIDE, *FILL)
    flip(server.table / "all_1_1_0/v.bin")
    write_script(server)
    with server.running():
        expect("running" in shell(server, "repair.sh", exits=1), "the script does not say why it stopped")
    server.run("repair", server.table, "--fill-defaults")
    expect_equal("rows", server.sql("SELECT count(), sum(v) FROM t"), b"3000\t20300\n")


def a_part_restored_meanwhile_stays(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    backup = shutil.copytree(server.table / "all_2_2_0", server.home / "backup")
    empty(server.table / "all_2_2_0")
    write_script(server)
    shutil.copytree(backup, server.table / "all_2_2_0", dirs_exist_ok=True)
    shell(server, "repair.sh")
    expect_equal("rows", server.sql(COUNT), b"3000\n")


def older_parts_serve_if_they_hold_more(server: Server) -> None:
    server.sql(WIDE, *FILL)
    merge_keeping_sources(server, server.table, "OPTIMIZE TABLE t FINAL")
    shutil.rmtree(server.table / "all_3_3_0")
    data = server.table / "all_1_3_1/v.bin"
    os.truncate(data, data.stat().st_size // 10)
    repair(server)
    expect_equal("rows", server.sql(COUNT), b"2000\n")


def intersecting_parts(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    for old, new in (("all_1_1_0", "all_1_4_1"), ("all_2_2_0", "all_3_8_1"), ("all_3_3_0", "all_5_9_1")):
        (server.table / old).rename(server.table / new)
    write_script(server)
    expect("--detach-healthy" in shell(server, "repair.sh", exits=1), "the script does not say how to go on")
    expect((server.table / "all_3_8_1").exists(), "healthy rows were moved out")
    server.run("repair", server.table, "--detach-healthy")
    expect_equal("rows", server.sql("SELECT count(), countIf(intDiv(k, 1000) = 1) FROM t"), b"2000\t0\n")
    expect_equal("detached rows", len(server.run("cat", server.table / "detached").splitlines()), 1000)


def parts_that_intersect_with_the_same_rows(server: Server) -> None:
    rows = server.sql(PLAIN, *FILL, FILL[0], ROWS)
    for first in (1, 2, 3):
        sources = (server.table / f"all_{block}_{block}_0" for block in (first, first + 1))
        server.run("merge", *sources, "--output", server.home / str(first))
    for first in (1, 2, 3):
        next((server.home / str(first)).glob("all_*")).rename(server.table / f"all_{first}_{first + 1}_1")
    repair(server)
    expect_equal("rows", server.sql(ROWS), rows)


def healthy_rows_under_a_salvage(server: Server) -> None:
    """The salvage has more rows than the one source that is left, but not all of that one's."""
    server.sql(WIDE, *FILL)
    merge_keeping_sources(server, server.table, "OPTIMIZE TABLE t FINAL")
    for block in (2, 3):
        shutil.rmtree(server.table / f"all_{block}_{block}_0")
    flip(server.table / "all_1_3_1/v.bin")
    write_script(server)
    expect("--detach-healthy" in shell(server, "repair.sh", exits=1), "the script does not say how to go on")
    server.run("repair", server.table, "--detach-healthy")
    expect_equal("rows", server.sql(COUNT), b"2900\n")
    (kept,) = server.table.glob("parts_install/*/old/all_1_1_0")
    expect_equal("kept rows", len(server.run("cat", kept).splitlines()), 1000)


def misplaced_rows_stay_older(server: Server) -> None:
    """Some rows of the oldest part belong in a partition where a merged part spans their block."""
    table = "CREATE TABLE t (k UInt32, v String) ENGINE = ReplacingMergeTree PARTITION BY intDiv(k, 100) ORDER BY k"
    insert = "INSERT INTO {} SELECT number, '{}' FROM numbers({}, {})".format
    inserts = insert("t", "old", 100, 10), insert("t", "old", 0, 10), insert("t", "new", 100, 10)
    donor = table.replace("TABLE t", "TABLE u").replace("100", "1000"), insert("u", "old", 0, 200)
    server.sql(table, *inserts, "OPTIMIZE TABLE t PARTITION 1 FINAL", *donor)
    shutil.rmtree(part := next(server.table.glob("0_2_2_*")))
    shutil.copytree(next(server.root.glob("data/d/u/0_1_1_*")), part)
    expect(b"--install-as" in server.run("repair", server.table, exits=(1,)), "it does not say how to go on")
    source = part.rename(server.table / "detached" / part.name)
    server.run("rewrite", source, "--to", server.root / "metadata/d/t.sql", "--output", server.out)
    server.run("install", server.out, "--install-as", "oldest")
    expect_equal("rows", server.sql("SELECT v, count() FROM t FINAL GROUP BY v ORDER BY v"), b"new\t10\nold\t190\n")


def rows_out_of_order_and_a_wrong_index(server: Server) -> None:
    indexed = PLAIN.replace("v UInt32", "v UInt32, INDEX i k TYPE minmax")
    others = indexed.replace(" t ", " u ").replace("BY k", "BY v"), indexed.replace(" t ", " w ").replace("i k", "i v")
    fills = "INSERT INTO u SELECT 5999 - number, number FROM numbers(1000)", FILL[1].replace("INTO t", "INTO w")
    server.sql(indexed, FILL[0], *others, *fills)
    for block, table in enumerate("uw", 2):
        shutil.copytree(server.root / "data/d" / table / "all_1_1_0", server.table / f"all_{block}_{block}_0")
    repair(server)
    counts = "SELECT (SELECT count() FROM t WHERE k >= 5500), count() FROM t WHERE k > 999"
    expect_equal("rows", server.sql(counts), b"500\t2000\n")


def an_undeclared_projection(server: Server) -> None:
    projected = PLAIN.replace("TABLE t", "TABLE u").replace("v UInt32", "v UInt32, PROJECTION p (SELECT k ORDER BY v)")
    server.sql(PLAIN, projected, FILL[0].replace("INTO t", "INTO u"))
    shutil.copytree(server.root / "data/d/u/all_1_1_0", server.table / "all_1_1_0")
    repair(server)
    expect_equal("rows", server.sql(COUNT), b"1000\n")


def marks_that_may_not_mix(server: Server) -> None:
    wide = f"{PLAIN} SETTINGS min_bytes_for_wide_part = 0"
    fixed = f"{wide}, index_granularity_bytes = 0, compress_marks = 0".replace("TABLE t", "TABLE old")
    server.sql(f"{wide}, enable_mixed_granularity_parts = 0", FILL[0], fixed, "INSERT INTO old SELECT * FROM t")
    shutil.copytree(server.root / "data/d/old/all_1_1_0", server.table / "all_2_2_0")
    repair(server)
    expect_equal("rows", server.sql(COUNT), b"2000\n")


def files_that_stop_a_table_loading(server: Server) -> None:
    server.sql(PLAIN, *FILL, "ALTER TABLE t UPDATE v = 1 WHERE 1 SETTINGS mutations_sync = 1")
    os.truncate(server.table / "mutation_4.txt", 70)
    (server.table / "all_9_9_0").touch()
    (server.table / "all_2_2_0_4/txn_version.txt").touch()
    repair(server)
    expect_equal("rows", server.sql("SELECT sum(v) FROM t"), b"3000\n")


def a_lost_rename_is_left_to_the_operator(server: Server) -> None:
    server.sql(PLAIN, *FILL, "SYSTEM STOP MERGES t", "ALTER TABLE t RENAME COLUMN v TO w")
    (server.table / "mutation_4.txt").write_bytes(b"")
    write_script(server)
    expect("NOT REPAIRED" in (server.home / "repair.sh").read_text(), "the script passes over it")
    shell(server, "repair.sh", exits=1)
    expect((server.table / "mutation_4.txt").exists(), "the mutation was cancelled")


def a_temporary_part_with_the_only_copy(server: Server) -> None:
    server.sql(PLAIN, *FILL)
    (server.table / "all_3_3_0").rename(server.table / "tmp_insert_all_7_7_0")
    shutil.copytree(server.table / "all_1_1_0", server.table / "tmp_mut_all_1_1_0_4")
    notes = server.json("check", server.root)["tables"][0]["notes"]
    expect_equal("parts", [note["part"] for note in notes if note["kind"] == "only_copy"], ["tmp_insert_all_7_7_0"])
    repair(server, exits=(0,))
    attach = "ALTER TABLE t ATTACH PART 'all_7_7_0' FROM 'ignored_tmp_insert_all_7_7_0'"
    expect_equal("rows", server.sql(attach, COUNT), b"3000\n")


def a_part_of_another_user(server: Server) -> None:
    if os.geteuid() != 0:
        return
    server.sql(WIDE, *FILL)
    flip(server.table / "all_2_2_0/v.bin")
    subprocess.run(["chown", "-R", "65534:65534", server.root], check=True)
    os.chown(server.table / "all_1_1_0", 0, 0)
    (server.table / "all_1_1_0").chmod(0o750)
    repair(server)
    expect_equal("owners", {path.stat().st_uid for path in server.table.rglob("*")}, {65534})


def expect_changes_survive(server: Server, *setup: str) -> None:
    select = f"{ROWS} SETTINGS apply_mutations_on_fly = 1"
    rows = server.sql(*setup, select).splitlines()
    flip(server.table / "all_1_1_0/k.bin")
    repair(server)
    expect_equal("rows", server.sql(select).splitlines(), [row for row in rows if int(row.split()[0]) >= 100])


def under_a_patch(server: Server) -> None:
    table = f"{PATCHABLE}, {SMALL_BLOCKS}, min_bytes_for_wide_part = 0"
    expect_changes_survive(server, table, *FILL, "UPDATE t SET v = k WHERE k % 7 = 0")


def under_a_pending_rename(server: Server) -> None:
    expect_changes_survive(server, WIDE, *FILL, "SYSTEM STOP MERGES t", "ALTER TABLE t RENAME COLUMN v TO w")


def under_a_pending_update(server: Server) -> None:
    expect_changes_survive(server, WIDE, *FILL, "SYSTEM STOP MERGES t", "ALTER TABLE t UPDATE v = v + k WHERE k % 2")


CASES = [
    random_damage, a_server_by_script, a_server_by_commands, the_script_is_the_printed_commands, through_the_client,
    healthy_rows_under_a_salvage, parts_that_intersect_with_the_same_rows, misplaced_rows_stay_older,
    not_while_the_server_runs,
    a_part_restored_meanwhile_stays, older_parts_serve_if_they_hold_more, intersecting_parts,
    rows_out_of_order_and_a_wrong_index, an_undeclared_projection, marks_that_may_not_mix,
    files_that_stop_a_table_loading, a_lost_rename_is_left_to_the_operator, a_temporary_part_with_the_only_copy,
    a_part_of_another_user, under_a_patch, under_a_pending_rename, under_a_pending_update,
]  # fmt: skip
