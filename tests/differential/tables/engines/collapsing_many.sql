-- More merged parts than one pass takes, with signs that do not alternate.
CREATE TABLE t
(
    k UInt32,
    sign Int8,
    v UInt32
)
ENGINE = CollapsingMergeTree(sign) ORDER BY k;
SET optimize_on_insert = 1, max_block_size = 40, max_insert_block_size = 40, min_insert_block_size_rows = 40, min_insert_block_size_bytes = 0, max_insert_threads = 1, max_threads = 1;
INSERT INTO t SELECT intHash32(intDiv(number, 2)) % 1200, if(intHash32(number + 1) % 2 = 0, 1, -1), number FROM numbers(5600);
