-- Every kind of shared JSON data in wide and compact sources, merged into a wide part.
#include documents.inc
SETTINGS index_granularity = 256, min_bytes_for_wide_part = 0,
    min_rows_for_wide_part = 500, object_shared_data_buckets_for_wide_part = 2, object_shared_data_buckets_for_compact_part = 2;
INSERT INTO t SELECT * FROM source(first = 0, rows = 600);
INSERT INTO t SELECT * FROM source(first = 600, rows = 100);
ALTER TABLE t MODIFY SETTING object_shared_data_serialization_version_for_zero_level_parts = 'advanced';
INSERT INTO t SELECT * FROM source(first = 700, rows = 600);
INSERT INTO t SELECT * FROM source(first = 1300, rows = 450);
ALTER TABLE t MODIFY SETTING object_shared_data_serialization_version_for_zero_level_parts = 'map';
INSERT INTO t SELECT * FROM source(first = 1750, rows = 50);
DROP VIEW source;
