-- Every row of one partition cancels.
CREATE TABLE t (k UInt32, sign Int8, s LowCardinality(String), j JSON, INDEX i s TYPE set(3), PROJECTION p (SELECT s, count() GROUP BY s)) ENGINE = CollapsingMergeTree(sign) PARTITION BY k % 2 ORDER BY k SETTINGS min_rows_for_wide_part = 1400, min_bytes_for_wide_part = 0, deduplicate_merge_projection_mode = 'rebuild';
SET optimize_on_insert = 0;
INSERT INTO t SELECT intDiv(number, 2) + (number = 7), if(number % 2 = 0, 1, -1), 'a', '{}' FROM numbers(0,3000);
INSERT INTO t SELECT intDiv(number, 2) + (number = 7), if(number % 2 = 0, 1, -1), 'a', '{}' FROM numbers(3000,200);
INSERT INTO t SELECT intDiv(number, 2) + (number = 7), if(number % 2 = 0, 1, -1), 'a', '{}' FROM numbers(3200,2500);
