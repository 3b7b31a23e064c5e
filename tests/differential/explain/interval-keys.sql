-- A key that holds an INTERVAL does not match the same expression in a filter.
CREATE TABLE t (a DateTime, b DateTime, c DateTime, d DateTime, e DateTime, v UInt32,
    INDEX b toStartOfInterval(b, INTERVAL 1 HOUR) TYPE minmax, INDEX c toStartOfInterval(c, INTERVAL 1 HOUR) TYPE set(0),
    PROJECTION sorted (SELECT d, v ORDER BY toStartOfInterval(d, INTERVAL 1 HOUR)),
    PROJECTION grouped (SELECT sum(v) GROUP BY toStartOfInterval(e, INTERVAL 5 MINUTE)))
ENGINE = MergeTree ORDER BY (toStartOfInterval(a, INTERVAL 1 HOUR), a) SETTINGS index_granularity = 16;
INSERT INTO t WITH 1700000000 + number * 100 AS time SELECT time, time, time, time, time, number FROM numbers(1000);
SELECT v FROM t WHERE toStartOfInterval(a, INTERVAL 1 HOUR) <= '2023-11-15 01:00:00';
SELECT v FROM t WHERE toStartOfInterval(a, INTERVAL 1 HOUR) IN ('2023-11-15 01:00:00');
SELECT v FROM t WHERE a <= '2023-11-15 01:00:00';
SELECT v FROM t WHERE toStartOfInterval(b, INTERVAL 1 HOUR) = '2023-11-15 01:00:00';
SELECT v FROM t WHERE toStartOfInterval(c, INTERVAL 1 HOUR) = '2023-11-15 01:00:00';
SELECT v FROM t WHERE toStartOfInterval(d, INTERVAL 1 HOUR) = '2023-11-15 01:00:00';
SELECT v FROM t WHERE d = '2023-11-15 01:00:00';
SELECT v FROM t ORDER BY toStartOfInterval(d, INTERVAL 1 HOUR);
SELECT sum(v) FROM t WHERE toStartOfInterval(e, INTERVAL 5 MINUTE) <= '2023-11-15 01:00:00';
