-- Too many parts for one pass. Signs must cancel as in a single merge.
CREATE TABLE t (k UInt16, sign Int8, city LowCardinality(String), rare UInt32) ENGINE = CollapsingMergeTree(sign) ORDER BY k
SETTINGS parts_to_delay_insert = 1000, parts_to_throw_insert = 1000, enable_block_number_column = 1;
SET optimize_on_insert = 0, max_block_size = 20, min_insert_block_size_rows = 20, min_insert_block_size_bytes = 0, max_insert_threads = 1;
INSERT INTO t SELECT intHash32(number) % 900, if(intHash32(number + 1) % 2 = 0, 1, -1), toString(number % 11), if(number % 97 = 0, number, 0) FROM numbers(5140);
SELECT sum(cityHash64(k, _block_number)) FROM t;
