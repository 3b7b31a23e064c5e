#!/usr/bin/env python3
"""Run a libFuzzer target of the fuzz preset, starting from seeds made out of the sample tables.

A finding is saved under regressions/, where CTest replays it from then on. CTest also replays the seeds.
"""

from __future__ import annotations

import argparse
import gzip
import io
import json
import re
import random
import struct
import subprocess
import sys
import tempfile
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz/parts"
TABLES = ROOT / "testdata/server/data/shop"
SCENARIOS = ROOT / "tests/differential"
OPTIONS = argparse.Namespace()
STATE_FUNCTIONS = """count sum avg min any anyLast uniq uniqExact uniqHLL12 uniqCombined uniqCombined64(12) groupArray
    groupArray(2) groupUniqArray groupBitOr quantile(0.5) quantileExact quantilesTiming(0.1,0.9) quantileTDigest varPop
    sumOrNull""".split()
STATE_ARGUMENTS = ["UInt32", "Nullable(Float64)", "String", "Decimal(18, 2)", "Array(UInt8)"]


def sql_seeds() -> Iterator[bytes]:
    for file in [ROOT / "testdata/shop.sql", *SCENARIOS.rglob("*.sql")]:
        for statement in re.sub(r"(?m)^--.*\n", "", file.read_text()).split(";\n"):
            if statement.lstrip().startswith(("CREATE TABLE", "SELECT")):
                yield (b"q" if statement.startswith("SELECT") else b"t") + statement.encode()
    yield b"pp (SELECT toDate(d), sumIf(k, n > 0) WHERE has(a, 1.5) GROUP BY toDate(d))"


def metadata_seeds() -> Iterator[bytes]:
    for file in TABLES.glob("*/*_*/*"):
        if file.suffix in (".txt", ".json", ".cmrk4"):
            yield file.name.encode() + b"\n" + file.read_bytes()
    # Versions 2 and 3 are not inside checksummed blocks.
    yield b"checksums.txt\nchecksums format version: 2\n1 files:\na.bin\n\tsize: 1\n\thash: 1 2\n\tcompressed: 0\n"
    yield b"checksums.txt\nchecksums format version: 3\n\x01\x05a.bin\x01" + bytes(17)
    yield b'ttl.txt\nttl format version: 1\n{"columns":[{"name":"a","min":1,"max":2}],"table":{"min":1,"max":2}}'
    yield b"broken_202601_1_5_2_7_try1\n"


def codec_seeds() -> Iterator[bytes]:
    for file in TABLES.glob("kinds/*/*.bin"):
        if block := file.read_bytes():
            method, size, plain_size = struct.unpack_from("<BII", block, 16)
            yield struct.pack("<BH", method, plain_size % 65536) + block[25 : 16 + size]
    for method in range(0x90, 0xA0):
        yield struct.pack("<BH", method, 16) + b"\x08" + bytes(40)


def encoder_seeds() -> Iterator[bytes]:
    choices = random.Random(1)
    for number in range(700):
        # Every other block has few random bits in an item, since two of the encoders decline all else.
        most = choices.choice((8, 32)) if number // 7 % 2 else 256
        steps = (choices.randbytes(2) + bytes([choices.randrange(most)]) for _ in range(choices.randrange(1, 12)))
        yield bytes([number % 7]) + choices.randbytes(9) + b"".join(steps)


def native_columns(table: str, rows: int) -> Iterator[tuple[bytes, bytes]]:
    """Each column's type and its Native form, which is close to that of a compact part."""

    def parts(*args: str) -> bytes:
        return subprocess.run([OPTIONS.parts, *args, TABLES / table], capture_output=True, check=True).stdout

    for column in json.loads(parts("inspect", "--format=json"))["tables"][0]["parts"][-1]["columns"]:
        native = parts("cat", f"--columns={column['name']}", f"--limit={rows}", "--format=native")
        yield column["type"].encode(), native.partition(column["type"].encode())[2]


def serialization_seeds() -> Iterator[bytes]:
    for table in ("kinds", "events"):
        for name, data in native_columns(table, 4):
            for choices in (0, 0x0F, 0x1F):
                yield name + bytes([10, choices, 4]) + data
    # Native has other forms of these. Each is one row: the Int8 7, by itself, as the path a, or under the key 1.
    word = struct.Struct("<Q").pack
    prefix, row = word(4) + b"\x01\x07\x00" + word(0), b"\x00\x07"
    yield b"Dynamic\n\x00\x01" + prefix + row
    yield b"JSON\n\x00\x01" + word(4) + b"\x01\x01a\x00\x00" + prefix + row + word(0)
    yield b"JSON\n\x00\x01" + word(4) + b"\x00\x01\x01\x00" + word(1) + b"\x01a\x02\x07\x07"
    path = b"\x01\x01\x01a" + word(4) + b"\x01\x07" + word(0) + row + bytes(16 + 1 + 32 + 48)
    yield b"JSON\n\x00\x01" + word(4) + b"\x00\x02\x01\x00" + path + word(1) + b"\x00\x02\x07\x07"
    yield b"Map(Int8, Int8)\n\x04\x01\x00" + word(2) + b"\x00" + word(0) + word(1) + b"\x01\x07\x01"


def packed_seeds() -> Iterator[bytes]:
    for version in (0, 1):
        entry = b"\x09count.txt" + struct.pack("<QQ", 35 + 8 * version, 2) + bytes(8 * version)
        yield struct.pack("<BQ", version, 1) + entry + b"42"


def state_seeds() -> Iterator[bytes]:
    for name, data in native_columns("totals", 2):
        yield name + b"\n" + data
    signatures = [f"{function}, {argument}" for function in STATE_FUNCTIONS for argument in STATE_ARGUMENTS]
    for signature in [*signatures, "argMin, String, UInt8", "1, sumMap, Array(String), Array(Int8)"]:
        yield f"AggregateFunction({signature})\n".encode() + b"\x01" * 40


def index_seeds() -> Iterator[bytes]:
    yield b"h\x01\x00\x01\x03all" + bytes(8)
    yield b"d\x01\x02\x03all\x01\x02ny\x03\x02\x00\x01\x18\x20\x02\x00\x00\x0f\x2d\x10\x1f"
    yield b"v" + bytes(range(7))
    yield b"r" + bytes.fromhex("0f3b3000000100002b01010000002b01")
    yield b"r" + bytes.fromhex("143a300000010000000000010010000000") + bytes([0, 0, 5, 0])
    yield b"b" + bytes.fromhex("01110d00010e000000070000000700000007000000010c00")
    yield "tGET /a_b.c: don't 3.14 %中文_".encode()
    one_row = struct.pack("<Q", 1)
    for name, field in ((b"UInt8", b"\x01\x05"), (b"Int64", b"\x02\x05"), (b"Float32", b"\x03" + bytes(8))):
        payloads = [b"\x01" + struct.pack("<ff", 5, 1), b"\x00\x00\x01" + bytes(4), one_row + b"\x00" + field * 2]
        payloads += [one_row + b"\x01" + field * 2, b"\x00\x01\x01" + bytes(8)]
        body = b"".join(struct.pack("<Q", len(payload)) + payload for payload in payloads)
        yield b"s" + struct.pack("<HQB", 4, 0b111011, len(name)) + name + one_row + body


def storage_seeds() -> Iterator[bytes]:
    yield b"""config\n<clickhouse><timezone>UTC</timezone><merge_tree><a>1</a></merge_tree><macros><m>x</m></macros>
        <compression><case><min_part_size>1</min_part_size><method>zstd</method><level>1</level></case></compression>
        <storage_configuration><disks><o><type>s3</type><endpoint>s3://b/{m}/</endpoint></o>
        <e><type>encrypted</type><disk>o</disk><key_hex id="1">00ff</key_hex></e></disks>
        <policies><p><volumes><v><disk>e</disk></v></volumes></p></policies></storage_configuration></clickhouse>"""
    checksum = b"0123456789abcdef" * 2
    yield b"""backup\n<config><version>1</version><base_backup>S3('s3://b/c?d', 'k')</base_backup><contents><file>
        <name>a/b</name><size>2</size><checksum>%b</checksum><data_file>c</data_file><use_base>true</use_base>
        <base_size>1</base_size><base_checksum>%b</base_checksum></file></contents></config>""" % (checksum, checksum)
    yield b'tool\n{"required_backup": "a", "disks": {"d": "/"}, "tables": [{"database": "d", "table": "t"}]}'
    yield b'table\n{"query": "q", "files": {"d": ["d_1.tar"]}, "parts": {"d": [{"name": "p", "required": true}]}}'
    yield b"stub\n5\n2\t7\n3\ta/b\n4\t/c\\td\n0\n0\n\n"
    for key_hash in range(16):
        yield b"encrypted\nENC\1\0" + bytes(10) + bytes([key_hash]) + bytes(70)
    files = sorted(next(TABLES.glob("visits/*_*")).glob("co*.txt"))[:2]
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, f"a/{file.name}")
        archive.writestr("a/data.bin", bytes(5000))
    with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as tar:
        tar.add(files[0], "./a/b.txt")
    for packed in (zipped.getvalue(), tarred.getvalue()[:1536], gzip.compress(tarred.getvalue())):
        yield b"archive\n" + packed


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "sql": sql_seeds,
    "metadata": metadata_seeds,
    "codecs": codec_seeds,
    "lz4_encoders": encoder_seeds,
    "serializations": serialization_seeds,
    "states": state_seeds,
    "packed": packed_seeds,
    "indexes": index_seeds,
    "storage": storage_seeds,
}


def write_seeds(target: str, directory: Path) -> list[Path]:
    files = {directory / f"seed-{number}": seed for number, seed in enumerate(SEEDS[target]())}
    for file, seed in files.items():
        file.write_bytes(seed)
    return list(files)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=SEEDS)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--parts", default=ROOT / "build/parts", help="the program that prints the sample tables")
    parser.add_argument("--replay", metavar="PROGRAM", help="only give each seed once to this build of the target")
    args = parser.parse_args(namespace=OPTIONS)
    if args.replay:
        with tempfile.TemporaryDirectory() as scratch:
            seeds = write_seeds(args.target, Path(scratch))
            return subprocess.call([args.replay, *seeds]) if seeds else 1
    corpus, findings = BUILD / "corpus" / args.target, ROOT / "tests/fuzz/regressions" / args.target
    for directory in (corpus, findings):
        directory.mkdir(parents=True, exist_ok=True)
    write_seeds(args.target, corpus)
    limits = [f"-max_total_time={args.seconds}", "-max_len=2048", "-timeout=20", "-malloc_limit_mb=1100"]
    fuzzer = BUILD / f"tests/fuzz/fuzz_{args.target}"
    return subprocess.call([fuzzer, corpus, *limits, f"-artifact_prefix={findings}/", "-print_final_stats=1"])


if __name__ == "__main__":
    sys.exit(main())
