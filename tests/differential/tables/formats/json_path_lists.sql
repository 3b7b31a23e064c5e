-- Shared JSON data whose granules list 255, 256 and 257 paths, around the change from one-byte indexes to two.
CREATE TABLE t (k UInt32, j JSON(max_dynamic_paths = 0))
ENGINE = MergeTree ORDER BY k SETTINGS object_shared_data_serialization_version_for_zero_level_parts = 'advanced';
INSERT INTO t SELECT number, concat('{"p', number, '":1}') FROM numbers(255);
INSERT INTO t SELECT number, concat('{"p', number, '":1}') FROM numbers(256);
INSERT INTO t SELECT number, concat('{"p', number, '":1}') FROM numbers(257);
SELECT sum(j.p254.:Int64), sum(j.p256.:Int64) FROM t;
