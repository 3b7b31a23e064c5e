-- No query matches a projection whose WHERE has IN.
CREATE TABLE t (k UInt32, id UInt32, s String, x UInt8, PROJECTION a (SELECT id, k, x WHERE x IN (1,2) ORDER BY id), PROJECTION b (SELECT id, s WHERE s NOT IN ('a','b') ORDER BY id), PROJECTION c (SELECT id, s WHERE s IN ('1') ORDER BY id), PROJECTION d (SELECT k, count() WHERE x IN (0,1) GROUP BY k), PROJECTION e (SELECT id, x WHERE x = 1 OR x = 2 ORDER BY id)) ENGINE=MergeTree ORDER BY k SETTINGS index_granularity=16;
INSERT INTO t SELECT number % 10, number, toString(number % 7), number % 5 FROM numbers(3000);
SELECT id FROM t WHERE x IN (1,2) AND id < 50;
SELECT id FROM t WHERE s NOT IN ('a','b') AND id < 50;
SELECT id FROM t WHERE s IN ('1') AND id < 50;
SELECT k, count() FROM t WHERE x IN (0,1) GROUP BY k;
SELECT id FROM t WHERE (x = 1 OR x = 2) AND id < 50;
