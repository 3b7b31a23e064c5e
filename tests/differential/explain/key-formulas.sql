-- Keys that are formulas of the filtered column.
CREATE TABLE t (z UInt8, i Int32, b UInt32, a UInt8, f Float64, l Int64, d Date, ts DateTime, d32 Date32, t64 DateTime64(3), s String,
    PROJECTION p1 (SELECT i ORDER BY intDiv(i, -2)),
    PROJECTION p2 (SELECT b ORDER BY -b),
    PROJECTION p3 (SELECT a ORDER BY a + 1),
    PROJECTION p4 (SELECT f ORDER BY f / -2),
    PROJECTION p5 (SELECT l ORDER BY l * 2),
    PROJECTION p6 (SELECT ts ORDER BY -toUnixTimestamp(ts)),
    PROJECTION p7 (SELECT d32 ORDER BY d32),
    PROJECTION p8 (SELECT t64 ORDER BY t64),
    PROJECTION p9 (SELECT s ORDER BY lower(s)))
ENGINE = MergeTree ORDER BY z SETTINGS index_granularity = 32;
INSERT INTO t SELECT 0, number - 1000, number, number % 10, number, number - 1000, number, number, toDate32('1950-01-01') + number * 30, toDateTime64('1950-01-01 00:00:00', 3) + number * 86400 * 30, toString(number) FROM numbers(3200);

SELECT i FROM t WHERE i >= 1000;
SELECT b FROM t WHERE b >= 1000;
SELECT b FROM t WHERE b = 1000;
SELECT b FROM t WHERE NOT b;
SELECT a FROM t WHERE a >= 7;
SELECT f FROM t WHERE f <= 758;
SELECT l FROM t WHERE l <= -758;
SELECT ts FROM t WHERE ts <= 758;
