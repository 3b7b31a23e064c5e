-- The first two versions of JSON and Dynamic, with plain discriminators and unescaped member names.
#include documents.inc
SETTINGS index_granularity = 256, min_bytes_for_wide_part = 0,
    min_rows_for_wide_part = 500, object_serialization_version = 'v1', dynamic_serialization_version = 'v1', serialization_info_version = 'basic',
    use_compact_variant_discriminators_serialization = 0, escape_variant_subcolumn_filenames = 0, write_marks_for_substreams_in_compact_parts = 0;
INSERT INTO t SELECT * FROM source(first = 0, rows = 600);
INSERT INTO t SELECT * FROM source(first = 600, rows = 100);
ALTER TABLE t MODIFY SETTING object_serialization_version = 'v2', dynamic_serialization_version = 'v2';
INSERT INTO t SELECT * FROM source(first = 700, rows = 600);
INSERT INTO t SELECT * FROM source(first = 1300, rows = 100);
DROP VIEW source;
