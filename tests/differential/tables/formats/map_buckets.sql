-- Maps in buckets, in wide and compact sources.
CREATE TABLE t (k UInt32, m Map(String, UInt64), nested Array(Map(UInt8, Map(LowCardinality(String), Nullable(String)))))
ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 256, min_bytes_for_wide_part = 0, min_rows_for_wide_part = 500,
    map_serialization_version = 'with_buckets', map_serialization_version_for_zero_level_parts = 'with_buckets',
    map_buckets_strategy = 'constant', max_buckets_in_map = 3, map_buckets_min_avg_size = 0;
CREATE VIEW source AS SELECT
    h % 999,
    mapFromArrays(arrayMap(i -> toString((n - i) % 11), range(n % 6)), range(n % 6)),
    arrayMap(i -> map(i, map('b', toString(n), 'a', NULL), 9, map()), range(n % 3))
FROM (SELECT number AS n, intHash64(number) AS h FROM numbers({first:UInt64}, {rows:UInt64}));
INSERT INTO t SELECT * FROM source(first = 0, rows = 600);
INSERT INTO t SELECT * FROM source(first = 600, rows = 300);
ALTER TABLE t MODIFY SETTING max_buckets_in_map = 1;
INSERT INTO t SELECT * FROM source(first = 900, rows = 100);
DROP VIEW source;
SELECT k, m['3'], m.keys, m.size0, nested FROM t ORDER BY ALL;
