-- A JSON column that several lanes write. Its paths move into and out of the shared data, and one part lacks the column.
CREATE TABLE t (k UInt32) ENGINE = MergeTree ORDER BY k
SETTINGS index_granularity = 64, min_bytes_for_wide_part = 0, min_rows_for_wide_part = 50, object_shared_data_buckets_for_wide_part = 2;
INSERT INTO t SELECT intHash32(number + 1000) FROM numbers(60);
ALTER TABLE t ADD COLUMN j JSON(max_dynamic_paths = 40, id UInt32);
CREATE VIEW source AS SELECT intHash32(number), concat('{"id":', number, arrayStringConcat(arrayMap(
    i -> concat(',"p', (number % 7) * 5 + i + intDiv(number, 100) * 6, '":', if((number + i) % 9, toString(number), '"text"')), range(5))), '}')
FROM numbers({first:UInt64}, {rows:UInt64});
INSERT INTO t SELECT * FROM source(first = 0, rows = 200);
INSERT INTO t SELECT * FROM source(first = 200, rows = 20);
INSERT INTO t SELECT * FROM source(first = 220, rows = 200);
DROP VIEW source;
SELECT j.id, j.p0, j.p20, j.p33.:String, j.p55, JSONDynamicPaths(j) FROM t ORDER BY k;
