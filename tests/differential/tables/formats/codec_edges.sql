-- The rarer codecs and item widths, and values at the ends of their ranges.
SET allow_experimental_codecs = 1, allow_suspicious_codecs = 1;
CREATE TABLE t
(
    k UInt32,
    c0 Float64 CODEC(ALP),
    c1 Float32 CODEC(ALP, ZSTD),
    c2 Float64 CODEC(ALP(RD)),
    c3 Float32 CODEC(ALP(RD)),
    c4 Float64 CODEC(ALP),
    c5 Float32 CODEC(FPC(20)),
    c6 Int128 CODEC(GCD, LZ4),
    c7 Int256 CODEC(GCD, LZ4),
    c8 Decimal(9, 2) CODEC(GCD, ZSTD),
    c9 Int8 CODEC(T64),
    c10 Enum8('a' = -1, 'b' = 1) CODEC(T64),
    c11 Int64 CODEC(T64('bit')),
    c12 Date32 CODEC(T64),
    c13 UInt8 CODEC(DoubleDelta),
    c14 Int64 CODEC(DoubleDelta),
    c15 UInt16 CODEC(Gorilla),
    c16 UInt32 CODEC(Delta, T64, Default),
    c17 String CODEC(ZSTD(3, 20)),
    c18 Array(Nullable(UInt32)) CODEC(Delta, LZ4HC)
)
ENGINE = MergeTree ORDER BY k SETTINGS min_bytes_for_wide_part = 0, min_rows_for_wide_part = 4000;
CREATE VIEW source AS SELECT
    n,
    round(sin(n / 50) * 90, 2),
    n % 700 / 8,
    cos(n),
    tan(n),
    if(n % 50 = 0, nan, sqrt(n)),
    sin(n),
    h % 99 * 60,
    toInt16(h) * 4,
    h % 500,
    h + 1,
    ['a', 'b'][n % 2 + 1],
    h + 2,
    toDate32(toInt16(h) % 9000),
    h + 3,
    bitShiftRight(h, n % 64),
    h,
    n * 3,
    toString(n),
    [h % 40, NULL]
FROM (SELECT number AS n, intHash64(number) AS h FROM numbers({first:UInt64}, {rows:UInt64}));
INSERT INTO t SELECT * FROM source(first = 0, rows = 9000);
INSERT INTO t SELECT * FROM source(first = 4000, rows = 1500);
DROP VIEW source;
