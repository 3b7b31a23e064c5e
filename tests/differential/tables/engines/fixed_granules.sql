-- Marks without row counts, and a projection that ignores the engine's rule.
CREATE TABLE t (k UInt32, s String, INDEX i s TYPE bloom_filter GRANULARITY 2, PROJECTION p (SELECT * ORDER BY s)) ENGINE = ReplacingMergeTree ORDER BY k SETTINGS index_granularity = 100, index_granularity_bytes = 0, min_bytes_for_wide_part = 0, deduplicate_merge_projection_mode = 'ignore';
SET optimize_on_insert = 0;
INSERT INTO t SELECT intHash32(number) % 1000, toString(number) FROM numbers(0,3000);
INSERT INTO t SELECT intHash32(number) % 1000, toString(number) FROM numbers(3000,200);
INSERT INTO t SELECT intHash32(number) % 1000, toString(number) FROM numbers(3200,2500);
SELECT k FROM t WHERE s = '5600' SETTINGS optimize_use_projections = 0;
