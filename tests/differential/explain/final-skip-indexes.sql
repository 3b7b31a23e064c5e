-- FINAL also reads the granules whose keys overlap those that a skip index keeps.
CREATE TABLE t (g UInt8, k UInt32, v UInt32, w UInt32, INDEX by_v v TYPE minmax GRANULARITY 1, INDEX by_w w TYPE set(0) GRANULARITY 2, INDEX by_k k TYPE minmax GRANULARITY 1)
ENGINE = ReplacingMergeTree ORDER BY (g, k) SETTINGS index_granularity = 16;
INSERT INTO t SELECT number % 3, number, number, intDiv(number, 50) FROM numbers(1200);
INSERT INTO t SELECT number % 3, number * 3, 5000 + number, 100 FROM numbers(500);
INSERT INTO t SELECT 2, 2000 + number, 9000 + number, 200 FROM numbers(200);

SELECT k FROM t FINAL WHERE v = 300;
SELECT k FROM t FINAL WHERE v = 9100;
SELECT k FROM t FINAL WHERE v = 77777;
SELECT k FROM t FINAL WHERE w = 7;
SELECT k FROM t FINAL WHERE g = 1 AND v < 100;
SELECT k FROM t FINAL WHERE g = 1 AND k > 600 AND k < 700 AND w = 100;
SELECT k FROM t FINAL WHERE g = 2 AND k < 500 AND v > 450;
SELECT k FROM t FINAL WHERE k = 300;
SELECT k FROM t FINAL WHERE k = 300 AND v > 10;
SELECT k FROM t FINAL WHERE v = 300 SETTINGS use_skip_indexes_if_final_exact_mode = 0;
