-- Nested containers of every kind. Whoever includes this goes on with the table's settings, and fills it from pool.rows.
SET max_threads = 1;
CREATE DATABASE pool;
CREATE TABLE pool.rows ENGINE = Memory AS SELECT intHash32(rowNumberInAllBlocks()) % 100000 AS k, * FROM generateRandom('
    c0 Nullable(String),
    c1 Nullable(Int64),
    c2 Array(UInt16),
    c3 Array(Array(Nullable(String))),
    c4 Tuple(a UInt8, b Tuple(c String, d Array(Int32))),
    c5 Map(String, UInt64),
    c6 Map(LowCardinality(String), Array(String)),
    c7 Array(Tuple(UInt8, String)),
    c8 LowCardinality(String),
    c9 LowCardinality(Nullable(String)),
    c10 Array(LowCardinality(String)),
    c11 LowCardinality(FixedString(2))
', 1, 24, 4) LIMIT 21700;
SELECT count() FROM t WHERE k < 30000;
CREATE TABLE t AS pool.rows ENGINE = MergeTree ORDER BY k
