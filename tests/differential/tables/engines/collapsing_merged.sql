-- Merged parts that hold both signs of a key, among signs that do not alternate. Key 7 is too large for one window.
CREATE TABLE t
(
    k UInt32,
    sign Int8,
    v UInt32
)
ENGINE = CollapsingMergeTree(sign) ORDER BY k SETTINGS min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0, index_granularity = 512;
SET optimize_on_insert = 1;
INSERT INTO t SELECT intHash32(number) % 3000 + 8, if(intHash32(number + 1) % 2 = 0, 1, -1), number FROM numbers(0, 7000);
INSERT INTO t VALUES (7, -1, 1), (7, 1, 2);
SET optimize_on_insert = 0;
INSERT INTO t SELECT if(number < 120000, 7, intHash32(number) % 3000), if(number % 2 = 0, 1, -1), number FROM numbers(0, 121000);
SET optimize_on_insert = 1;
INSERT INTO t SELECT intHash32(number) % 3000 + 8, if(intHash32(number + 1) % 2 = 0, 1, -1), number FROM numbers(7000, 5000);
INSERT INTO t SELECT intHash32(number) % 3000 + 8, if(intHash32(number + 1) % 2 = 0, 1, -1), number FROM numbers(12000, 900);
