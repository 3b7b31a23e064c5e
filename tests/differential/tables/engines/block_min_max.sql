-- Min-max files for the hidden block columns.
CREATE TABLE t (k UInt32, s String) ENGINE = MergeTree PARTITION BY k % 2 ORDER BY k SETTINGS min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0, index_granularity = 128, part_minmax_index_columns = 'with_block_number_offset', enable_block_number_column = 1, enable_block_offset_column = 1;
SET optimize_on_insert = 0;
INSERT INTO t SELECT intHash32(number) % 999, toString(number) FROM numbers(0,3000);
INSERT INTO t SELECT intHash32(number) % 999, toString(number) FROM numbers(3000,200);
INSERT INTO t SELECT intHash32(number) % 999, toString(number) FROM numbers(3200,2500);
SELECT count() FROM t WHERE _block_offset > 1000;
