-- Which functions and implied casts an index follows depends on Nullable, LowCardinality and a Decimal's width.
SET allow_suspicious_low_cardinality_types = 1;
CREATE TABLE t (id UInt32, ts Nullable(DateTime), d Nullable(Date), n Nullable(UInt32), f Nullable(Float32), s Nullable(String), lc LowCardinality(DateTime), old Date32, small Decimal(9, 2), large Decimal(18, 4), unix UInt32,
    PROJECTION by_ts (SELECT id, ts ORDER BY ts), PROJECTION by_lc (SELECT id, lc ORDER BY lc), PROJECTION by_n (SELECT id, n ORDER BY n),
    PROJECTION by_day (SELECT id, d ORDER BY toDate32(d)), PROJECTION by_unix (SELECT id, unix ORDER BY toDate(unix)),
    PROJECTION filled (SELECT ifNull(n, 0), count() GROUP BY ifNull(n, 0)), PROJECTION months (SELECT toYYYYMM(d), count() GROUP BY toYYYYMM(d)),
    PROJECTION padded (SELECT toFixedString(s, 6), count() GROUP BY toFixedString(s, 6)),
    INDEX d d TYPE minmax, INDEX f f TYPE minmax, INDEX s s TYPE minmax, INDEX old old TYPE minmax,
    INDEX small small TYPE minmax, INDEX large large TYPE minmax)
ENGINE = MergeTree ORDER BY intHash32(id) % 2 SETTINGS index_granularity = 16, allow_nullable_key = 1;
INSERT INTO t WITH if(number > 980, NULL, number) AS x
SELECT number, 1700000000 + x * 9000, 19000 + x, x, x / 4, toString(1000 + x), 1700000000 + number * 9000, 19000 + number, number * 100, number * 100, 1700000000 + number * 9000 FROM numbers(1000);
SELECT id FROM t WHERE toDate(ts) = '2023-12-01';
SELECT id FROM t WHERE toStartOfDay(ts) = '2023-12-01';
SELECT id FROM t WHERE toUnixTimestamp(ts) < 1701000000;
SELECT id FROM t WHERE ts < toDateTime64('2023-12-01 00:00:00.5', 3);
SELECT id FROM t WHERE ts < toDate('2023-12-01');
SELECT id FROM t WHERE toString(ts) < '2023-12-01';
SELECT id FROM t WHERE toDate(lc) = '2023-12-01';
SELECT id FROM t WHERE toUInt32(lc) < 1701000000;
SELECT id FROM t WHERE toInt64(n) < 100;
SELECT id FROM t WHERE CAST(n AS Nullable(UInt32)) < 100;
SELECT id FROM t WHERE abs(n) < 100;
SELECT id FROM t WHERE toInt64(assumeNotNull(n)) < 100;
SELECT id FROM t WHERE d < '2022-02-01';
SELECT id FROM t WHERE d < toDateTime('2022-02-01');
SELECT id FROM t WHERE f < 10;
SELECT id FROM t WHERE f < 10.5;
SELECT id FROM t WHERE toString(s) < '1100';
SELECT id FROM t WHERE toString(old) < '2022-02-01';
SELECT id FROM t WHERE toDateTime(old) < '2022-02-01';
SELECT id FROM t WHERE small = 20000;
SELECT id FROM t WHERE small = 70000;
SELECT id FROM t WHERE small = toDecimal64(200, 2);
SELECT id FROM t WHERE large = 70000;
SELECT id FROM t WHERE large = toInt64(70000);
SELECT id FROM t WHERE unix < 1701000000;
SELECT id FROM t WHERE unix = 1700009000;
SELECT id FROM t WHERE toDate(unix) = '2023-12-01';
SELECT id FROM t ORDER BY toDate(ts);
SELECT id FROM t ORDER BY toStartOfDay(ts);
SELECT id FROM t ORDER BY toString(ts);
SELECT id FROM t ORDER BY toDate(lc);
SELECT id FROM t ORDER BY assumeNotNull(lc);
SELECT count() FROM t WHERE ifNull(n, 0) > 700;
SELECT count() FROM t WHERE toYYYYMM(d) = 202203;
SELECT id FROM t WHERE toYear(ts) = 2023;
SELECT toFixedString(s, 6) AS key, count() FROM t GROUP BY key;
