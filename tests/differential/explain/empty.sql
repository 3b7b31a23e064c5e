-- With no part to read, no force_* setting fails a query.
CREATE TABLE t (k UInt32, v UInt32, PROJECTION by_v (SELECT * ORDER BY v)) ENGINE = MergeTree ORDER BY k;
SELECT k FROM t WHERE v = 7 SETTINGS force_optimize_projection = 1;
SELECT k FROM t WHERE v = 7 SETTINGS force_primary_key = 1;
SELECT max(k) FROM t;
