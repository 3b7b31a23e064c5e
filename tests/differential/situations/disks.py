"""Tables on several disks, on encrypted disks and in object storage, and what the server's configuration supplies."""

from __future__ import annotations

import shutil
from pathlib import Path

from fixtures import digest, expect, expect_equal
from server import FILL, PATCHABLE, PLAIN, ROWS, Server
from stored_tables import edit, only, reads_and_merges, reported, said

TIERED = f"{PLAIN} SETTINGS storage_policy = 'tiered'"
MOVE = "ALTER TABLE t MOVE PART 'all_2_2_0' TO DISK 'cold'"
BLOBS = "<type>object_storage</type><object_storage_type>local</object_storage_type>"
ENCRYPTED = "<type>encrypted</type><disk>base</disk><path>e/</path>"
KEY = "00112233445566778899aabbccddeeff"
# Large enough for several compressed blocks, so that reads start in the middle of files.
WIDE = """CREATE TABLE t (k UInt32, v UInt32, PROJECTION p (SELECT v, count() GROUP BY v)) ENGINE = MergeTree ORDER BY k
    SETTINGS min_bytes_for_wide_part = 0, index_granularity = 100, min_compress_block_size = 1"""


def on_two_disks(server: Server, *more: str) -> bytes:
    server.add_cold_disk()
    return server.sql(TIERED, *FILL, MOVE, *more, ROWS)


def two_disks(server: Server) -> None:
    rows = on_two_disks(server)
    cold = only(server.home, "cold/store/*/*")
    for path in (server.root, server.table):
        reads_and_merges(server, path, rows)
    server.expect_rows(cold, rows, "--config", server.root / "preprocessed_configs/config.xml")
    parts = server.json("inspect", server.table)["tables"][0]["parts"]
    expect_equal("disks", [part["disk_name"] for part in parts], ["default", "cold", "default"])
    expect("the disk cold" in said(server, "cat", server.table), "the configuration's share goes unsaid")

    server.run("merge", server.table, "--in-place")
    expect((cold / "all_1_3_1").exists(), "the merge undid the move")
    with server.running() as engine:
        expect_equal("rows after a restart", engine.raw(ROWS), rows)
        expect_equal("parts", engine.text("SELECT name FROM system.parts WHERE database = 'd' AND active"), "all_1_3_1")


def two_disks_out_of_sight(server: Server) -> None:
    on_two_disks(server)
    before = digest(server.home)
    server.run("merge", server.table, "--in-place", exits=(4,))
    cold = only(server.home, "cold/store/*/*")
    server.run("merge", cold, "--schema", server.root / "metadata/d/t.sql", "--in-place", exits=(4,))
    expect_equal("files", digest(server.home), before)
    for command in (["cat"], ["inspect"], ["explain-projection", "--query", "SELECT k FROM t"]):
        server.run(*command, server.table, exits=(4,))
        expect("tiered" in said(server, *command, server.table, "--allow-partial"), "the unseen disks go unsaid")
    expect_equal("rows in sight", len(server.run("cat", server.table, "--allow-partial").splitlines()), 2000)
    expect("tiered" in reported(server, server.root, "not_checked", exits=(4,)), "check takes one disk for the table")


def second_disk_of_a_running_server(server: Server) -> None:
    server.add_cold_disk()
    with server.running(TIERED, *FILL, "ALTER TABLE t MOVE PARTITION tuple() TO DISK 'cold'"):
        config = server.root / "preprocessed_configs/config.xml"
        flags = ("--config", config) if server.shows_config else ("--schema", server.root / "metadata/d/t.sql")
        server.run("merge", only(server.home, "cold/store/*/*"), *flags, "--in-place", exits=(4,))


def faults_of_a_second_disk(server: Server) -> None:
    rows = on_two_disks(server)
    cold = only(server.home, "cold/store/*/*")
    twin = shutil.copytree(server.table / "all_1_1_0", cold / "all_1_1_0")
    expect("two disks" in reported(server, server.root, "notes"), "a part on two disks goes unmentioned")
    server.expect_rows(server.table, rows)
    shutil.rmtree(twin)
    shutil.copytree(server.table / "all_3_3_0", twin)
    expect("two disks" in reported(server, server.root, "findings", exits=(1,)), "different twins pass")
    server.run("merge", server.table, "--in-place", exits=(4,))
    shutil.rmtree(twin)

    sound = (cold / "all_2_2_0/data.bin").read_bytes()
    edit(cold / "all_2_2_0/data.bin", lambda _: b"")
    expect("all_2_2_0" in reported(server, server.root, "findings", exits=(1,)), "the broken part goes unmentioned")
    edit(cold / "all_2_2_0/data.bin", lambda _: sound)

    full = f"<keep_free_space_bytes>{2**62}</keep_free_space_bytes></cold>".encode()
    edit(server.root / "preprocessed_configs/config.xml", lambda text: text.replace(b"</cold>", full))
    server.run("merge", server.table, "--in-place")
    expect((server.table / "all_1_3_1").exists(), "the full disk was chosen")


def moved_disks(server: Server) -> None:
    rows = on_two_disks(server)
    copy = shutil.copytree(server.root, server.home / "copy", symlinks=True)
    server.expect_rows(copy, rows)
    expect("original" in said(server, "merge", copy, "--in-place", exits=(4,)), "a copy may write to the original")

    mounted = (server.home / "cold").rename(server.home / "mounted")
    shutil.rmtree(server.root)
    (copy / "data/d/t").unlink()
    (copy / "data/d/t").symlink_to(server.root / "store/gone")
    (server.home / "cold").mkdir()
    for command in (["cat"], ["merge", f"--output={server.out}"], ["merge", "--in-place"]):
        expect("'cold' is unavailable" in said(server, *command, copy / "data/d/t", exits=(4,)), "no disk is named")
    expect("cold" in reported(server, copy, "not_checked", exits=(0, 3, 4)), "check does not name the disk")
    expect_equal("a named part", len(server.run("cat", copy / "data/d/t/all_1_1_0").splitlines()), 1000)
    server.run("cat", copy / "data/d/t", "--disk", f"cool={mounted}", exits=(2,))
    reads_and_merges(server, copy / "data/d/t", rows, "--disk", f"cold={mounted}")


def frozen_on_another_disk(server: Server) -> None:
    rows = on_two_disks(server, "ALTER TABLE t FREEZE WITH NAME 'both'")
    reads_and_merges(server, server.root / "shadow/both", rows)
    server.sql("ALTER TABLE t MOVE PARTITION tuple() TO DISK 'cold'", "ALTER TABLE t FREEZE WITH NAME 'cold'")
    (server.root / "shadow/cold").mkdir(exist_ok=True)
    server.expect_rows(server.root / "shadow/cold", rows)


def frozen_between_changes(server: Server) -> None:
    """The copy has what the table had at the FREEZE, though the patch stayed behind."""
    with server.running(PATCHABLE, *FILL, "UPDATE t SET v = 100 WHERE k < 10") as engine:
        rows = engine.raw(ROWS)
        engine.raw("ALTER TABLE t FREEZE WITH NAME 'f'")
        engine.raw("SELECT sleep(0.05)")
        engine.raw("UPDATE t SET v = 200 WHERE k < 20")
        engine.raw("SYSTEM STOP MERGES t")
        engine.raw("ALTER TABLE t DELETE WHERE k > 5")
        reads_and_merges(server, server.root / "shadow/f", rows)
    elsewhere = shutil.copytree(server.root / "shadow", server.home / "elsewhere/shadow")
    text = said(server, "cat", elsewhere / "f", "--schema", server.root / "metadata/d/t.sql")
    expect("live table is out of sight" in text, "a lone copy passes for complete")


def on_far_disk(server: Server, disks: str, *more: str) -> bytes:
    server.add_disks(disks)
    rows = server.sql(f"{WIDE}, disk = 'far'", *FILL, *more, ROWS)
    if not server.shows_config:
        expect_equal("findings", reported(server, server.root, "findings", exits=(0, 4)), "[[]]")
        server.run("cat", server.table, exits=(4,))
        return rows
    expect_equal("tables", [table["name"] for table in server.json("check", server.root)["tables"]], ["d.t"])
    reads_and_merges(server, server.root, rows)
    expect_equal("a named part", len(server.run("cat", server.table / "all_2_2_0").splitlines()), 1000)
    server.run("merge", server.table, "--in-place", exits=(4,))
    return rows


def encrypted(server: Server, key: str) -> str:
    return f"<base><path>{server.home}/base/</path></base><far>{ENCRYPTED}{key}</far>"


def encrypted_disk(server: Server) -> None:
    backup = server.home / "backup"
    rows = on_far_disk(server, encrypted(server, f"<key_hex>{KEY}</key_hex>"), f"BACKUP TABLE t TO File('{backup}')")
    config = server.root / "reference-config.xml"
    server.run("cat", backup, exits=(4,))
    reads_and_merges(server, backup, rows, "--config", config)
    text = said(server, "merge", server.table, "--config", config, "--output", server.out)
    expect("in the clear" in text, "the output is decrypted without a word")
    for command in (["inspect", "--columns", "--files"], ["inspect", "--format=json"], ["check"]):
        expect(KEY not in said(server, *command, server.root, "--config", config), "the key is printed")

    # Version 1 of the header names the key by its id and four bits of its hash.
    key_name = bytes(8) + bytes([int(server.sql(f"SELECT sipHash64(unhex('{KEY}')) % 16"))])
    for file in (server.home / "base/e/store").rglob("*.*"):
        if file.is_file() and file.stat().st_size:
            edit(file, lambda old: b"ENC\1\0" + old[5:7] + key_name + old[23:39] + bytes(32) + old[64:])
    server.expect_rows(server.table, rows, "--config", config)
    edit(config, lambda text: text.replace(KEY.encode(), KEY[::-1].encode()))
    expect_equal("findings", reported(server, server.root, "findings", "--config", config, exits=(0, 4)), "[[]]")


def encrypted_with_several_keys(server: Server) -> None:
    def keys(algorithm: str, current: int) -> str:
        listed = f'<key_hex id="1">{KEY}{KEY[:16]}</key_hex><key id="2">{KEY}</key>'
        listed += f"<current_key_id>{current}</current_key_id>"
        return encrypted(server, f"<algorithm>{algorithm}</algorithm>{listed}")

    server.add_disks(keys("AES_192_CTR", 1))
    server.sql(f"{WIDE}, disk = 'far'", FILL[0])
    server.add_disks(keys("AES_256_CTR", 2))
    reads_and_merges(server, server.table, server.sql(FILL[1], ROWS))


def stubs(server: Server, name: str = "far") -> str:
    return f"<{name}>{BLOBS}<metadata_type>local</metadata_type><path>{server.home}/blobs/</path></{name}>"


def blob_of(stub: Path) -> Path:
    return Path(stub.read_text().splitlines()[2].split("\t")[1])


def object_disk(server: Server) -> None:
    backup = server.home / "backup"
    rows = on_far_disk(server, stubs(server), f"BACKUP TABLE t TO File('{backup}')")
    reads_and_merges(server, backup, rows)
    bucket = (server.home / "blobs").rename(server.home / "bucket")
    (server.home / "blobs").mkdir()
    expect_equal("findings", reported(server, server.root, "findings", exits=(0, 4)), "[[]]")
    expect("'far' is unavailable" in said(server, "cat", server.table, exits=(4,)), "the disk is not named")
    reads_and_merges(server, server.table, rows, "--disk", f"far={bucket}")


def faults_of_blobs(server: Server) -> None:
    server.add_disks(stubs(server))
    server.sql(f"{WIDE}, disk = 'far'", *FILL, "ALTER TABLE t DETACH PART 'all_3_3_0'")
    notes = reported(server, server.root, "notes")
    expect("refers to" not in notes, notes[-700:])
    (server.home / "blobs/stray").write_bytes(b"12345")
    expect("1 blob (5 B)" in reported(server, server.root, "notes"), "the stray blob is not counted")
    missing, short = (blob_of(server.table / part / "k.bin") for part in ("all_1_1_0", "all_2_2_0"))
    missing.unlink()
    edit(short, lambda content: content[:-1])
    for flag in ("--threads=2", "--quick"):
        findings = reported(server, server.table, "findings", flag, exits=(1,))
        expect(f"{missing.name}' is missing" in findings and f"{short.name}' is short" in findings, findings)


def local_and_object_disk(server: Server) -> None:
    """The result of sources in a bucket goes to the local disk. An install keeps them, so they must move first."""
    volumes = "<volumes><hot><disk>default</disk></hot><old><disk>cold</disk></old></volumes>"
    server.add_disks(stubs(server, "cold"), f"<policies><tiered>{volumes}</tiered></policies>")
    with server.running(TIERED, *FILL, MOVE) as engine:
        rows = engine.raw(ROWS)
        server.run("merge", server.table, "--output", server.out)
        expect(not server.install(engine), "sources in a bucket were replaced, and not kept")
        engine.raw("ALTER TABLE t MOVE PARTITION tuple() TO DISK 'default'")
        expect(server.install(engine), "the install was refused")
        expect_equal("rows", engine.raw(ROWS), rows)
    rows = server.sql("ALTER TABLE t MOVE PARTITION tuple() TO DISK 'cold'", FILL[0], ROWS)
    server.run("merge", server.table, "--in-place")
    with server.running() as engine:
        expect_equal("rows after a restart", engine.raw(ROWS), rows)
        expect_equal("disks", engine.text("SELECT disk_name FROM system.parts WHERE table = 't' AND active"), "default")


def stubs_of_older_servers(server: Server) -> None:
    """The engine writes version 5 with one blob, so the others are made from that."""
    server.add_disks(stubs(server))
    rows = server.sql(f"{WIDE}, disk = 'far'", *FILL, ROWS)
    for number, stub in enumerate(path for path in sorted(server.table.rglob("*")) if path.is_file()):
        version, blob = number % 4 + 1, blob_of(stub)
        content = blob.read_bytes()
        pieces = {blob: content[: len(content) // 2], blob.with_name(f"{blob.name}x"): content[len(content) // 2 :]}
        lines = [str(version), f"2\t{len(content)}"]
        for path, piece in pieces.items():
            path.write_bytes(piece)
            lines.append(f"{len(piece)}\t{path if version == 1 else path.relative_to(server.home / 'blobs')}")
        stub.write_text("\n".join([*lines, "0", *["0", ""][: max(version - 2, 0)], ""]))
    (server.table / "all_1_1_0/count.txt").write_text("4\n0\t0\n0\n0\n1\\x3000\n")
    reads_and_merges(server, server.table, rows)


def rewritable_disk(server: Server) -> None:
    far = f"<far>{BLOBS}<metadata_type>plain_rewritable</metadata_type><path>{server.home}/blobs/</path></far>"
    rows = on_far_disk(server, far)
    bucket = (server.home / "blobs").rename(server.home / "bucket")
    server.run("cat", server.table, exits=(4,))
    reads_and_merges(server, server.table, rows, "--disk", f"far={bucket}")
    server.expect_rows(bucket, rows)


def plain_disk(server: Server) -> None:
    """The engine cannot insert into one, so the table's files are put there under their own names."""
    rows = server.sql(PLAIN, *FILL, ROWS)
    table = server.table.resolve()
    shutil.move(table, server.home / "bucket/prefix" / table.relative_to(server.root))
    definition = (server.root / "metadata/d/t.sql").resolve()
    edit(definition, lambda text: text.replace(b"SETTINGS ", b"SETTINGS disk = 'far', "))
    endpoint = "<endpoint>https://name:hunter2@storage.invalid/bucket/prefix/</endpoint>"
    server.add_disks(f"<far><type>s3_plain</type>{endpoint}<secret_access_key>hunter2</secret_access_key></far>")
    expect("hunter2" not in said(server, "cat", server.table, exits=(4,)), "a credential is printed")
    reads_and_merges(server, server.table, rows, "--disk", f"far={server.home}/bucket")
    server.run("merge", server.table, "--in-place", "--disk", f"far={server.home}/bucket", exits=(4,))


def disks_inside_one_another(server: Server) -> None:
    cache = f"<type>cache</type><disk>base</disk><path>{server.root}/cache/far/</path><max_size>10Mi</max_size>"
    far = f"<far>{ENCRYPTED.replace('base', 'cached')}<key_hex>{KEY}</key_hex></far>"
    on_far_disk(server, f"{stubs(server, 'base')}<cached>{cache}</cached>{far}")


def disks_in_the_definition(server: Server) -> None:
    server.configure(other=f"<custom_local_disks_base_directory>{server.home}/own/</custom_local_disks_base_directory>")
    local = f"disk(type = local, path = '{server.home}/own/local/')"
    blobs = f"disk(type = object_storage, object_storage_type = local, path = '{server.home}/own/blobs/')"
    secret = KEY[:16]
    locked = f"disk(type = encrypted, disk = {local}, key = '{secret}')"
    with server.running(f"{PLAIN} SETTINGS disk = {locked}", *FILL) as engine:
        engine.raw(f"CREATE TABLE u (k UInt32, v UInt32) ENGINE = MergeTree ORDER BY k SETTINGS disk = {blobs}")
        engine.raw("INSERT INTO u SELECT * FROM t")
        rows = engine.raw(ROWS)
    for name in "tu":
        reads_and_merges(server, server.root / "data/d" / name, rows)
    for command in (["inspect", "--columns"], ["inspect", "--format=json"], ["check"], ["merge", "--dry-run"]):
        expect(secret not in said(server, *command, server.table), "the key is printed")


def dropped_table(server: Server) -> None:
    rows = server.sql(PLAIN, *FILL, ROWS)
    server.sql("DROP TABLE t")
    expect_equal("tables", [table["name"] for table in server.json("inspect", server.root)["tables"]], ["d.t"])
    reads_and_merges(server, only(server.root, "store/*/*/all_1_1_0").parent, rows)


def zone_and_defaults(server: Server) -> None:
    rule = "<case><min_part_size>{}</min_part_size><method>zstd</method><level>{}</level></case>"
    rules = f"<compression>{rule.format(1500, 2)}{rule.format(2000, 4)}{rule.format(10**9, 6)}</compression>"
    server.configure("<min_bytes_for_wide_part>8000</min_bytes_for_wide_part>", other=rules)
    table = "CREATE TABLE t (ts DateTime, n UInt64) ENGINE = MergeTree ORDER BY (toDate(ts), ts)"
    inserts = (f"INSERT INTO t SELECT 1772323200 + number * 1800 + {i}, number FROM numbers(400)" for i in range(3))
    rows = server.sql(table, *inserts, ROWS)
    printed = server.run("cat", server.table, zone="Asia/Tokyo")
    expect_equal("rows in the server's zone", sorted(printed.splitlines()), rows.splitlines())
    (part,) = server.json("merge", server.table, "--output", server.out, zone="Asia/Tokyo")["parts"]
    server.sql("OPTIMIZE TABLE t FINAL")
    both = Path(part["path"]), server.table / "all_1_3_1"
    expect(all((path / "n.bin").exists() for path in both), "the result is not wide")
    expect_equal("codec", *((path / "default_compression_codec.txt").read_text() for path in both))


BLIND = [two_disks_out_of_sight, second_disk_of_a_running_server, encrypted_disk, object_disk, rewritable_disk]
CASES = [
    two_disks, second_disk_of_a_running_server, faults_of_a_second_disk, moved_disks, frozen_on_another_disk,
    frozen_between_changes, encrypted_disk, encrypted_with_several_keys, object_disk, faults_of_blobs,
    stubs_of_older_servers, rewritable_disk, plain_disk, disks_inside_one_another, disks_in_the_definition,
    local_and_object_disk, dropped_table, zone_and_defaults,
]  # fmt: skip
