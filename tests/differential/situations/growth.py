"""Work that must fit a small memory limit however large it is, and the columns that get an LZ4 encoder of their own."""

from __future__ import annotations

import shutil

from fixtures import digest, expect, expect_equal
from server import PATCHABLE, Server
from situations.large_rows import AS_GIVEN, expect_as_after, merges_as_the_engine, run_within


def every_lz4_encoder(server: Server) -> None:
    """The last two columns change their kind midway. The bytes do not depend on the threads."""
    noise = "intHash32(number)"
    columns = {
        "k UInt64": "intDiv(intHash64(number) % 1000000, 9)",
        "small Int64": f"{noise} % 700000",
        "round Float64": f"{noise} % 3000 / 8",
        "narrow UInt32": f"{noise} % 2000",
        "flag Nullable(UInt16)": f"if({noise} % 3 = 0, NULL, {noise} % 50)",
        "noise UUID": "reinterpretAsUUID(sipHash128(number))",
        "path String": f"if({noise} % 11 = 0, '', '/var/spool/incoming/' || toString({noise} % 90000))",
        "long FixedString(200)": "repeat(hex(MD5('a')), 6) || reinterpretAsFixedString(intHash64(number))",
        "list Array(UInt16)": f"range({noise} % 5)",
        "steady DateTime CODEC(DoubleDelta, LZ4)": f"if(k < 50000, k, k + {noise} % exp2(k % 30)::UInt32)",
        "turning UInt64": f"if(k < 50000, {noise} % 300, k)",
        "widening UInt64": "if(k < 50000, small % 5, intHash64(small))",
    }
    declared = ", ".join(columns)
    rows = ", ".join(f"{value} AS {column.split()[0]}" for column, value in columns.items())
    create = f"CREATE TABLE t ({declared}) ENGINE = MergeTree ORDER BY k SETTINGS min_bytes_for_wide_part = 0"
    server.sql(create, *(f"INSERT INTO t SELECT {rows} FROM numbers({i * 100_000}, 100000)" for i in range(3)))
    for threads, out in ((1, server.home / "alone"), (8, server.out)):
        server.run("merge", server.table, "--output", out, "--no-fsync", "--threads", threads)
    expect_equal("files", digest(server.out), digest(server.home / "alone"))
    expect_as_after(server, "OPTIMIZE TABLE t FINAL", "SELECT count(), sum(cityHash64(toString((*,)))) FROM t")


def long_arrays_with_dropped_rows(server: Server) -> None:
    """They go from block to block, past rows that are deleted, replaced or, under Collapsing, taken out of turn."""
    columns = "k UInt32, sign Int8, v Array(Float32), n Nested(a UInt64, b UInt8)"
    noise = "arrayMap(i -> intHash32(number * 300 + i), range(intHash32(number) % 300))"
    rows = f"intHash64(number) % 20000, if(intHash32(number) % 2 = 0, 1, -1), {noise} AS items, items, items"
    inserts = [f"INSERT INTO t SELECT {rows} FROM numbers({i * 10_000}, 10000)" for i in range(3)]
    for engine in ("MergeTree", "ReplacingMergeTree", "CollapsingMergeTree(sign)"):
        create = f"CREATE TABLE t ({columns}) ENGINE = {engine} ORDER BY k SETTINGS min_bytes_for_wide_part = 0"
        server.sql(AS_GIVEN, create, *inserts, "DELETE FROM t WHERE k % 17 = 0")
        merges_as_the_engine(server, 96)


def duplicates_under_one_key(server: Server) -> None:
    """Key 1 has 900,000 rows, most of them distinct, and the two zeros of `f` count as different."""
    columns = "k UInt8, sign Int8, version UInt8, n UInt64, f Float64, s String, origin UInt32, day Date"
    rows = """if(number % 1000 = 0, number % 3, 1), if(number % 5 = 0, -1, 1), 1, intHash32(number) % 1000000 AS n,
        if(number % 7 = 0, -0.0, 0.0), toString(n), number, if(number % 13 = 0, '2001-01-01', '2101-01-01')"""
    inserts = [f"INSERT INTO t SELECT {rows} FROM numbers({i * 300_000}, 300000)" for i in range(3)]
    by = ["k", "sign", "version", "n", "f", "s"]
    for engine in (
        "MergeTree ORDER BY k",
        "MergeTree ORDER BY tuple() TTL day",
        "VersionedCollapsingMergeTree(sign, version) ORDER BY k",
        "ReplacingMergeTree ORDER BY k",
    ):
        # An insert would drop the rows that have expired.
        create, _, ttl = f"CREATE TABLE t ({columns}) ENGINE = {engine}".partition(" TTL ")
        later = [f"ALTER TABLE t MODIFY TTL {ttl} SETTINGS materialize_ttl_after_modify = 0"] if ttl else []
        server.sql(AS_GIVEN, create, *inserts, *later)
        options = [word for column in by for word in ("--deduplicate-by", column)]
        run_within(server, 56, "merge", server.table, "--output", server.out, "--apply-ttl", *options)
        expect_as_after(server, f"OPTIMIZE TABLE t FINAL DEDUPLICATE BY {', '.join(by)}")


def an_aggregate_projection_of_many_groups(server: Server) -> None:
    """Its groups do not fit the limit. Each other table lends it a projection that is wrong in one group."""
    columns = "(k UInt64, user UInt64, ms UInt32, PROJECTION p (SELECT user, sum(ms), uniq(ms) GROUP BY user))"
    rows = {
        "t": ("intDiv(number, 2)", "number"),
        "its sum(ms) differs": ("intDiv(number, 2)", "number + (number = 77777)"),
        "it lacks groups": ("if(number IN (8, 9), 0, intDiv(number, 2))", "number"),
        "it has 1 group that": ("if(number = 8, 999999, intDiv(number, 2))", "number"),
    }
    names = ["t", "a", "b", "c"]
    with server.running("SET max_block_size = 1000000") as engine:
        for name, (user, ms) in zip(names, rows.values()):
            engine.raw(f"CREATE TABLE {name} {columns} ENGINE = MergeTree ORDER BY k")
            engine.raw(f"INSERT INTO {name} SELECT number, {user}, {ms} FROM numbers(500000)")
    run_within(server, 48, "check", server.table)
    (table,) = server.json("check", server.table)["tables"]
    expect_equal("findings", table["findings"], [])
    for name, cause in list(zip(names, rows))[1:]:
        projection = server.table / "all_1_1_0/p.proj"
        shutil.rmtree(projection)
        shutil.copytree(server.root / "data/d" / name / "all_1_1_0/p.proj", projection)
        said = server.run("check", server.table, exits=(1,)).decode()
        expect(cause in " ".join(said.split()), f"check does not say '{cause}': {said}")


def one_long_mutation_on_many_parts(server: Server) -> None:
    """The second mutation asks for the partition, so its binding cannot be shared among them."""
    ids = ", ".join(map(str, range(1, 100_000, 5)))
    server.sql(
        "CREATE TABLE t (k UInt64, v UInt32) ENGINE = MergeTree PARTITION BY k % 2 ORDER BY k",
        "SET max_block_size = 2000, min_insert_block_size_rows = 2000",
        "INSERT INTO t SELECT number, 0 FROM numbers(100000)",
        "SYSTEM STOP MERGES t",
        f"ALTER TABLE t DELETE WHERE k IN ({ids})",
        "ALTER TABLE t UPDATE v = 1 WHERE _partition_id = '1'",
    )
    run_within(server, 96, "merge", server.table, "--apply-mutations", "--output", server.out)
    expected = [f"{k}\t{k % 2}".encode() for k in range(100_000) if k % 5 != 1]
    written = [row for part in server.out.glob("[01]_*") for row in server.run("cat", part).splitlines()]
    expect_equal("rows", sorted(written), sorted(expected))


def patches_in_many_partitions(server: Server) -> None:
    """Together they take more than the limit."""
    create = PATCHABLE.replace("v UInt32", "v String").replace("ORDER BY", "PARTITION BY intDiv(k, 20000) ORDER BY")
    update = "UPDATE t SET v = repeat(toString(k), 10) WHERE 1"
    server.sql(create, "INSERT INTO t SELECT number, '' FROM numbers(800000)", update)
    run_within(server, 56, "merge", server.table, "--output", server.out, "--threads", 2)
    expect_as_after(server, "SELECT 1")


CASES = [
    every_lz4_encoder,
    long_arrays_with_dropped_rows,
    duplicates_under_one_key,
    an_aggregate_projection_of_many_groups,
    one_long_mutation_on_many_parts,
    patches_in_many_partitions,
]
