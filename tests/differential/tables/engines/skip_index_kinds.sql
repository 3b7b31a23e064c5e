-- Skip indexes over other types, expressions and sizes; a wrong hash or size would hide rows from these queries.
CREATE TABLE t
(
    k UInt32,
    n Nullable(Int16),
    f Float32,
    ip IPv6,
    tags Array(LowCardinality(String)),
    labels Map(String, String),
    text String,
    short UInt8 ALIAS k + 1,
    INDEX rare n TYPE bloom_filter(0.001),
    INDEX odd f TYPE bloom_filter(0.23),
    INDEX coarse ip TYPE bloom_filter(0.5) GRANULARITY 2,
    INDEX items tags TYPE bloom_filter(0.005),
    INDEX keys mapKeys(labels) TYPE bloom_filter(0.02),
    INDEX words mapValues(labels) TYPE tokenbf_v1(250, 2, 9),
    INDEX grams text TYPE ngrambf_v1(4, 1001, 1, 0),
    INDEX lists tags TYPE set(0),
    INDEX bounds (n, f) TYPE minmax,
    INDEX aliased short TYPE minmax
)
ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 64, add_minmax_index_for_string_columns = 1;
INSERT INTO t SELECT number * 2, if(number % 90 = 0, NULL, 200 - number), number / 4, toIPv6(concat('::', hex(toUInt16(number)))), arrayMap(i -> toString(intDiv(number, 50) + i), range(number % 3)), map(toString(intDiv(number, 70)), concat('v', toString(number), '_x')), concat('größe ', toString(number)) FROM numbers(0, 1000);
INSERT INTO t SELECT number * 2 + 1, -number, -number / 4, '::', [], map(), '' FROM numbers(0, 1300);
SELECT count() FROM t WHERE n IN (-77, 150) SETTINGS force_data_skipping_indices = 'rare';
SELECT count() FROM t WHERE f IN (12.25, -3.5) SETTINGS force_data_skipping_indices = 'odd';
SELECT count() FROM t WHERE ip = toIPv6('::1f0') SETTINGS force_data_skipping_indices = 'coarse';
SELECT count() FROM t WHERE has(tags, '7') SETTINGS force_data_skipping_indices = 'items';
SELECT count() FROM t WHERE mapContains(labels, '3') SETTINGS force_data_skipping_indices = 'keys';
SELECT count() FROM t WHERE labels['1'] = 'v99_x' SETTINGS force_data_skipping_indices = 'words';
SELECT count() FROM t WHERE text LIKE '%öße 777%' SETTINGS force_data_skipping_indices = 'grams';
SELECT count() FROM t WHERE tags = ['7'] SETTINGS force_data_skipping_indices = 'lists';
SELECT count() FROM t WHERE n IS NULL SETTINGS force_data_skipping_indices = 'bounds';
SELECT count() FROM t WHERE k + 1 BETWEEN 300 AND 400 SETTINGS force_data_skipping_indices = 'aliased';
SELECT count() FROM t WHERE text > 'größe 990' SETTINGS force_data_skipping_indices = 'auto_minmax_index_text';
