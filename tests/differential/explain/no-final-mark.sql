-- Without adaptive granules no mark holds a part's last key.
CREATE TABLE t (k UInt32, v UInt32, PROJECTION by_v (SELECT * ORDER BY v)) ENGINE = MergeTree PARTITION BY v % 2 ORDER BY k
SETTINGS index_granularity = 16, index_granularity_bytes = 0, min_bytes_for_wide_part = 0;
INSERT INTO t SELECT number, intHash32(number) % 100 FROM numbers(1000);
SELECT max(k) FROM t;
SELECT min(k), max(v) FROM t;
SELECT count() FROM t WHERE k > 500;
SELECT k FROM t WHERE v = 99;
SELECT count() FROM t WHERE k != 500;
SELECT count() FROM t WHERE -k > 500;
