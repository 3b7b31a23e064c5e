-- Every row is old enough for the other codec.
CREATE TABLE t (day Date, line String) ENGINE = MergeTree ORDER BY day
TTL day + INTERVAL 1 MONTH RECOMPRESS CODEC(ZSTD(2)) SETTINGS min_bytes_for_wide_part = 0;
SYSTEM STOP TTL MERGES t;
INSERT INTO t SELECT toDate('2001-01-01') + intDiv(number, 1000), concat('line ', toString(number % 977)) FROM numbers(0,50000);
INSERT INTO t SELECT toDate('2001-01-01') + intDiv(number, 1000), concat('line ', toString(number % 977)) FROM numbers(50000,50000);
