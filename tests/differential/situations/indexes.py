"""Text indexes, the other skip indexes and column statistics, held against the engine's own."""

from __future__ import annotations

import ctypes
import random
import shutil
import struct
from pathlib import Path

from engine import Engine
from fixtures import expect, expect_equal
from server import Server

ACTIVE = "FROM system.parts WHERE database = 'd' AND table = 't' AND active"
WORDS = b"error Error a x1 3.14 don't a:b _ snake_case 0123456789abcdefXYZ same_prefix_1 same_prefix_2".split()
WORDS += [b"\x00", b"\xff", b"\xe4\xb8", *"é Straße 中文 😀".encode().split()]
GAPS = [b" ", b" ", b", ", b"/", b".", b"::", b":", b"'", b"", b"\n"]

TEXT_INDEXES = [
    ("String", "s", "tokenizer = splitByNonAlpha"),
    ("String", "s", "tokenizer = 'splitByNonAlpha', preprocessor = lower({c}), posting_list_codec = 'bitpacking'"),
    ("String", "s", "tokenizer = ngrams, dictionary_block_size = 7, dictionary_block_frontcoding_compression = 0"),
    ("String", "s", "tokenizer = ngrams(1), posting_list_codec = 'bitpacking', posting_list_block_size = 200"),
    ("String", "s", "tokenizer = ngrams(8)"),
    ("String", "s", "tokenizer = sparseGrams"),
    ("String", "s", "tokenizer = sparseGrams(6, 20, 8)"),
    ("String", "s", "tokenizer = asciiCJK"),
    ("String", "s", "tokenizer = splitByString"),
    ("String", "s", "tokenizer = splitByString([':', '::', ', '])"),
    ("String", "s", "tokenizer = array"),
    ("String", "s", "tokenizer = splitByNonAlpha, postprocessor = if({c} IN ('a', 'x1'), '', upper({c}))"),
    ("FixedString(9)", "toFixedString(substring(s, 1, 9), 9)", "tokenizer = array"),
    ("Nullable(String)", "if(k % 3 = 0, NULL, s)", "tokenizer = splitByNonAlpha, preprocessor = concat({c}, 'z')"),
    ("LowCardinality(Nullable(String))", "if(k % 3 = 0, NULL, substring(s, 1, 2))", "tokenizer = array"),
    ("Array(String)", "splitByChar(' ', s)", "tokenizer = array"),
    ("Array(LowCardinality(String))", "splitByChar('/', s)", "tokenizer = ngrams(2), preprocessor = upper({c})"),
    ("Array(Nullable(String))", "[s, NULL, 'end']", "tokenizer = splitByNonAlpha"),
]
GRANULAR_INDEXES = """tokenbf_v1(1000,3,7) ngrambf_v1(3,4096,2,0) ngrambf_v1(8,999,1,0) sparse_grams(3,100,2048,2,0)
    sparse_grams(4,12,5,2048,2,1) bloom_filter set(0) set(90) minmax""".split()


def random_text(rng: random.Random) -> bytes:
    def word() -> bytes:
        return rng.choice(WORDS) if rng.random() < 0.7 else b"%x" % rng.getrandbits(rng.choice((4, 12, 48)))

    text = b"".join(word() + rng.choice(GAPS) for _ in range(rng.choice((0, 1, 2, 5, 30))))
    return text[: rng.choice((7, 64, 128, 999))]


def text_inserts(seed: int) -> list[str]:
    rng = random.Random(seed)
    rows = [f"({k}, unhex('{random_text(rng).hex()}'))" for k in range(1500)]
    return [f"INSERT INTO t (k, s) VALUES {', '.join(rows[first::3])}" for first in range(3)]


def part_of(engine: Engine) -> Path:
    return Path(engine.text(f"SELECT path {ACTIVE}"))


def lz4_content(blocks: bytes) -> bytes:
    content, at = [], 0
    while at < len(blocks):
        size, plain_size = struct.unpack_from("<II", blocks, at + 17)
        plain = ctypes.create_string_buffer(plain_size)
        ctypes.CDLL("liblz4.so.1").LZ4_decompress_safe(blocks[at + 25 : at + 16 + size], plain, size - 9, plain_size)
        content.append(plain.raw)
        at += 16 + size
    return b"".join(content)


def index_files(part: Path) -> dict[str, bytes]:
    """Decompressed. The header of a text index is left out: its offsets depend on the compressor's version."""
    return {
        file.name: file.read_bytes() if ".pst" in file.name else lz4_content(file.read_bytes())
        for file in part.glob("skp_idx_*.idx*")
        if not file.with_suffix(".dct.idx").exists()
    }


def expect_the_engines_index_files(server: Server) -> None:
    server.run("check", server.table)
    merged = server.json("merge", server.table, "--output", server.out)
    ours = Path(merged["parts"][0]["path"])
    server.run("check", ours, "--schema", server.root / "metadata/d/t.sql")
    with server.running("OPTIMIZE TABLE t FINAL") as engine:
        theirs, written = index_files(part_of(engine)), index_files(ours)
    expect(theirs, "the engine wrote no index")
    expect_equal("files that differ", sorted(n for n in {*theirs, *written} if theirs.get(n) != written.get(n)), [])


def random_texts_get_the_engines_text_indexes(server: Server) -> None:
    clauses = [
        f"c{i} {kind} MATERIALIZED {value}, INDEX i{i} c{i} TYPE text({arguments.format(c=f'c{i}')})"
        for i, (kind, value, arguments) in enumerate(TEXT_INDEXES)
    ]
    clauses += ["INDEX e reverse(s) TYPE text(tokenizer = array, preprocessor = lower(reverse(s)))"]
    columns = f"k UInt32, s String, {', '.join(clauses)}"
    server.sql(f"CREATE TABLE t ({columns}) ORDER BY k SETTINGS index_granularity = 100", *text_inserts(1))
    expect_the_engines_index_files(server)


def random_texts_get_the_engines_filters(server: Server) -> None:
    indexes = ", ".join(f"INDEX i{i} s TYPE {kind} GRANULARITY {1 + i % 4}" for i, kind in enumerate(GRANULAR_INDEXES))
    create = f"CREATE TABLE t (k UInt32, s String, {indexes}) ORDER BY k SETTINGS index_granularity = 50"
    server.sql(create, *text_inserts(2))
    expect_the_engines_index_files(server)


def long_lists_of_rows_are_cut_as_the_engine_cuts_them(server: Server) -> None:
    """Also enough tokens for runs to go to scratch files and be merged."""
    text = "concat('all ', k % 2, ' r', intDiv(k, 70000), ' m', k % 97, ' ', hex(intHash32(k)))"
    index = "TYPE text(tokenizer = splitByNonAlpha, posting_list_block_size = 50000"
    server.sql(
        f"CREATE TABLE t (k UInt32, s String DEFAULT {text}, INDEX a s {index}),"
        f" INDEX b lower(s) {index}, posting_list_codec = 'bitpacking'))"
        " ORDER BY k SETTINGS index_granularity = 1024",
        *(f"INSERT INTO t (k) SELECT number * 2 + {odd} FROM numbers(140000)" for odd in (0, 1)),
    )
    expect_the_engines_index_files(server)


def replace_rows(server: Server, engine: Engine, part: Path) -> None:
    engine.raw("TRUNCATE TABLE t")
    shutil.copytree(part, server.table / "detached/all_1_1_1")
    engine.raw("ALTER TABLE t ATTACH PART 'all_1_1_1'")


def an_index_that_no_source_has_is_built(server: Server) -> None:
    search = "SELECT k FROM t WHERE hasToken(s, 'error') ORDER BY k"
    server.sql("CREATE TABLE t (k UInt32, s String) ORDER BY k SETTINGS index_granularity = 4", *text_inserts(3))
    rows = server.sql(search)
    kind = "text(tokenizer = splitByNonAlpha, posting_list_codec = 'bitpacking')"
    server.sql(f"ALTER TABLE t ADD INDEX `{'long name ' * 11}` s TYPE {kind}")
    merged = server.json("merge", server.table, "--output", server.out)
    with server.running() as engine:
        replace_rows(server, engine, Path(merged["parts"][0]["path"]))
        expect_equal("rows", engine.raw(search), rows)
        marks = engine.rows(f"EXPLAIN ESTIMATE {search}")[0]["marks"]
        expect_equal("marks", int(marks), len({int(k) // 4 for k in rows.split()}))
        engine.raw("OPTIMIZE TABLE t FINAL")
        expect_equal("rows after the engine's next merge", engine.raw(search), rows)


NUMBER_TYPES = """UInt8 Int16 UInt64 Int64 UInt128 Int128 UInt256 Int256 Float32 Float64 BFloat16 Decimal32(2)
    Decimal64(2) Decimal128(2) Decimal256(2) Date Date32 DateTime DateTime64(3) Time Time64(3) Bool Nullable(Int32)
    Nullable(Float64) LowCardinality(Nullable(Int32)) SimpleAggregateFunction(max,Int32)""".split()
TEXT_TYPES = "String FixedString(8) Nullable(String) LowCardinality(String)".split()
ESTIMATES = """SELECT column, arraySort(statistics), estimates.min, estimates.max, estimates.null_count,
    if(type LIKE 'LowCard%', 0, estimates.cardinality)
    FROM system.parts_columns WHERE database = 'd' AND table = 't' AND active ORDER BY column"""


def statistics_table(engine_name: str = "MergeTree") -> list[str]:
    def column(i: int, kind: str) -> str:
        value = "v - 50" if kind.startswith(("Int", "Float", "Dec")) else "toString(v)" if "String" in kind else "v"
        value = f"if(k % 5 = 0, NULL, {value})" if "Nullable" in kind else value
        declared = "uniq, uniq_v2, basic" + ("" if "String" in kind else ", minmax, tdigest")
        return f"c{i} {kind} MATERIALIZED {value} STATISTICS({declared})"

    columns = ", ".join(column(i, kind) for i, kind in enumerate(NUMBER_TYPES + TEXT_TYPES))
    others = "e Enum8('a' = -3, 'b' = 5), nothing Nullable(UInt8), id Nullable(UUID), list Array(UInt8), `a.b c` Int8"
    others += ", address IPv4 MATERIALIZED v"
    return [
        "SET allow_suspicious_low_cardinality_types = 1",
        f"CREATE TABLE t (k UInt32, v UInt32, {columns}, {others}) ENGINE = {engine_name} ORDER BY k"
        " SETTINGS index_granularity = 128, auto_statistics_types = 'basic, uniq_v2'",
    ]


def expect_the_engines_statistics(server: Server) -> None:
    merged = server.json("merge", server.table, "--output", server.out)
    with server.running("OPTIMIZE TABLE t FINAL") as engine:
        theirs = engine.raw(ESTIMATES)
        expect(b"TDigest" in theirs, "the engine lists no statistics")
        replace_rows(server, engine, Path(merged["parts"][0]["path"]))
        expect_equal("statistics", engine.raw(ESTIMATES), theirs)
        expect_equal("parts read", engine.rows("EXPLAIN ESTIMATE SELECT sum(k) FROM t WHERE c1 < -60")[0]["parts"], 0)
        engine.raw("OPTIMIZE TABLE t FINAL")
        expect_equal("statistics after the engine's next merge", engine.raw(ESTIMATES), theirs)
    server.run("check", server.table)


def numbers_insert(first: int, count: int) -> str:
    return f"INSERT INTO t (k, v) SELECT number, intHash32(number) % {first + 900} FROM numbers({first}, {count})"


def statistics_are_built_from_rows(server: Server) -> None:
    server.sql(*statistics_table(), numbers_insert(0, 700), numbers_insert(500, 700))
    expect_the_engines_statistics(server)


def stored_statistics_are_merged(server: Server) -> None:
    server.sql(*statistics_table(), numbers_insert(0, 900), "OPTIMIZE TABLE t FINAL", numbers_insert(5000, 100))
    expect_the_engines_statistics(server)


def statistics_forget_replaced_rows(server: Server) -> None:
    outlier = "INSERT INTO t (k, v) VALUES (5, 30000)"
    setup = [*statistics_table("ReplacingMergeTree"), numbers_insert(6, 900), outlier, "OPTIMIZE TABLE t FINAL"]
    server.sql(*setup, numbers_insert(0, 9))
    expect_the_engines_statistics(server)


def swap_files(server: Server, pattern: str) -> None:
    """Give the first part the second's files, under checksums that agree with them."""
    with server.running() as engine:
        first, second = engine.text(f"SELECT name {ACTIVE} ORDER BY name").split()
        engine.raw(f"ALTER TABLE t DETACH PART '{first}'")
        for file in (server.table / second).glob(pattern):
            shutil.copyfile(file, server.table / "detached" / first / file.name)
        (server.table / "detached" / first / "checksums.txt").unlink()
        engine.raw(f"ALTER TABLE t ATTACH PART '{first}'")


def expect_finding(server: Server, kind: str) -> None:
    report = server.run("check", server.table, "--format", "json", exits=(1,))
    expect(f'"{kind}"'.encode() in report, f"check has no finding {kind}")


def another_parts_text_index_is_found(server: Server) -> None:
    create = "CREATE TABLE t (k UInt32, s String, INDEX i s TYPE text(tokenizer = splitByNonAlpha)) ORDER BY k"
    server.sql(create, "INSERT INTO t VALUES (1, 'one'), (2, 'two')", "INSERT INTO t VALUES (3, 'one two'), (4, 'two')")
    swap_files(server, "skp_idx_*")
    expect_equal("rows that the engine finds", server.sql("SELECT count() FROM t WHERE hasToken(s, 'two')"), b"4\n")
    expect_finding(server, "wrong_skip_index")


def another_parts_statistics_are_found(server: Server) -> None:
    create = "CREATE TABLE t (k UInt32, v UInt32) ORDER BY k"
    inserts = [f"INSERT INTO t VALUES ({v}, {v})" for v in (1, 9)]
    server.sql(create, "SET materialize_statistics_on_insert = 1", *inserts)
    swap_files(server, "statistics.packed")
    search = "SELECT sum(k) FROM t WHERE v = 1"
    expect_equal("what the engine finds", server.sql(search), b"0\n")
    expect_finding(server, "wrong_statistics")
    server.sql("ALTER TABLE t MATERIALIZE STATISTICS v SETTINGS mutations_sync = 2")
    expect_equal("what it finds after the remedy", server.sql(search), b"1\n")


def the_printed_statements_supply_what_is_left_out(server: Server) -> None:
    """The layout is an old server's, so the format of its statistics is not known."""
    server.sql(
        "CREATE TABLE t (k UInt32, v UInt32 STATISTICS(minmax), s String, e Array(Float32),"
        " INDEX phrases s TYPE text(tokenizer = splitByNonAlpha, support_phrase_search = 1),"
        " INDEX near e TYPE vector_similarity('hnsw', 'L2Distance', 2)) ORDER BY k"
        " SETTINGS allow_experimental_text_index_phrase_search = 1, serialization_info_version = 'basic'",
        *(f"INSERT INTO t SELECT number, number, 'a b', [number, {i}] FROM numbers(50)" for i in (0, 1)),
    )
    server.run("check", server.table)
    merged = server.json("merge", server.table, "--output", server.out)
    supplied = ["skp_idx_near.idx", "skp_idx_phrases.pos.idx", "statistics.packed"]
    expect_equal("written", [name for name in supplied if Path(merged["parts"][0]["path"], name).exists()], [])
    statements = [line for line in server.run("install", server.out).decode().splitlines() if "ALTER TABLE" in line]
    with server.running("SET mutations_sync = 2", *statements) as engine:
        expect_equal("supplied", [name for name in supplied if (part_of(engine) / name).exists()], supplied)
        expect_equal("rows", engine.text("SELECT count() FROM t WHERE hasPhrase(s, 'a b')"), "100")


def index_files_are_spelled_as_the_server_spells_them(server: Server) -> None:
    server.configure("<escape_index_filenames>0</escape_index_filenames>")
    indexes = "INDEX `a-b` s TYPE set(0), INDEX `c-d` s TYPE text(tokenizer = array)"
    server.sql(f"CREATE TABLE t (k UInt32, s String, {indexes}) ORDER BY k", *text_inserts(4))
    expect_the_engines_index_files(server)


BLIND = [index_files_are_spelled_as_the_server_spells_them]
CASES = [
    random_texts_get_the_engines_text_indexes,
    random_texts_get_the_engines_filters,
    long_lists_of_rows_are_cut_as_the_engine_cuts_them,
    an_index_that_no_source_has_is_built,
    statistics_are_built_from_rows,
    stored_statistics_are_merged,
    statistics_forget_replaced_rows,
    another_parts_text_index_is_found,
    another_parts_statistics_are_found,
    the_printed_statements_supply_what_is_left_out,
]
