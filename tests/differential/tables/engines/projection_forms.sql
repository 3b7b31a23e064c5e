-- Projections with WHERE, SETTINGS and Nested columns, and columns added after them.
CREATE TABLE t (k UInt32, s String, n Nested(a UInt8, b String), PROJECTION p (SELECT * ORDER BY s), PROJECTION w (SELECT k, s WHERE k > 500 ORDER BY s) WITH SETTINGS (index_granularity = 16), PROJECTION m (SELECT k % 3, sumMap(n.a, n.a), groupArray(s) GROUP BY k % 3)) ENGINE = MergeTree ORDER BY k SETTINGS min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0, index_granularity = 128, share_nested_offsets = 0;
SET optimize_on_insert = 0;
INSERT INTO t SELECT intHash32(number) % 999, toString(number), range(number % 3), arrayMap(x -> 'x', range(number % 3)) FROM numbers(0,3000);
INSERT INTO t SELECT intHash32(number) % 999, toString(number), range(number % 3), arrayMap(x -> 'x', range(number % 3)) FROM numbers(3000,200);
INSERT INTO t SELECT intHash32(number) % 999, toString(number), range(number % 3), arrayMap(x -> 'x', range(number % 3)) FROM numbers(3200,2500);
ALTER TABLE t ADD COLUMN late UInt32 DEFAULT k + 1, ADD COLUMN bare String;
