-- Blocks that are written without a copy or with a search of their own: random vectors, of which the last repeat, long
-- strings, sizes under ZSTD, and a key that is hashed before its blocks are copied.
CREATE TABLE t
(
    series UInt32,
    at UInt64 CODEC(Delta, ZSTD(1)),
    vector Array(UInt64),
    line String,
    note String CODEC(ZSTD(1)),
    visitor UInt16
)
ENGINE = MergeTree ORDER BY (series, at) SETTINGS min_bytes_for_wide_part = 0;
INSERT INTO t SELECT intDiv(number, 400), number * 2, arrayMap(i -> sipHash64(number, i), range(40)), repeat(toString(number), number % 40), repeat('n', number % 3 + 1), intHash32(intDiv(number, 6)) % 2000 FROM numbers(12000);
INSERT INTO t SELECT intDiv(number, 400), number * 2 + 1000000, arrayMap(i -> sipHash64(if(number < 9000, -number, 0), i), range(40)), repeat(toString(number), number % 50), 'n', intHash32(intDiv(number, 7)) % 2000 FROM numbers(12000);
INSERT INTO t SELECT 100, number * 7, [], toString(number), repeat('n', number % 5), intHash32(intDiv(number, 5)) % 2000 FROM numbers(90000);
