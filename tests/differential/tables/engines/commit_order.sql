-- A projection in commit order, which inserted parts lack.
CREATE TABLE t (k UInt32, s String, PROJECTION p INDEX * TYPE commit_order) ENGINE = MergeTree ORDER BY k SETTINGS min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0, index_granularity = 128, allow_commit_order_projection = 1, enable_block_number_column = 1, enable_block_offset_column = 1;
SET optimize_on_insert = 0;
INSERT INTO t SELECT intHash32(number) % 999, toString(number) FROM numbers(0,3000);
INSERT INTO t SELECT intHash32(number) % 999, toString(number) FROM numbers(3000,200);
INSERT INTO t SELECT intHash32(number) % 999, toString(number) FROM numbers(3200,2500);
