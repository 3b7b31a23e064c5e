-- JSON, Dynamic and Variant merged into a compact part.
#include documents.inc
SETTINGS index_granularity = 256, min_bytes_for_wide_part = 0,
    min_rows_for_wide_part = 100000, object_shared_data_buckets_for_wide_part = 2, object_shared_data_buckets_for_compact_part = 2;
INSERT INTO t SELECT * FROM source(first = 0, rows = 600);
ALTER TABLE t MODIFY SETTING object_shared_data_serialization_version_for_zero_level_parts = 'advanced';
INSERT INTO t SELECT * FROM source(first = 600, rows = 600);
DROP VIEW source;
