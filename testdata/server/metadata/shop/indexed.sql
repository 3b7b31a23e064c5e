ATTACH TABLE indexed
(
    `user_id` UInt64,
    `city` LowCardinality(String),
    `url` String,
    `ms` UInt32,
    `price` Nullable(Float64),
    `tags` Array(String),
    INDEX bounds (ms, price, city) TYPE minmax GRANULARITY 2,
    INDEX members (city, intDiv(ms, 300)) TYPE set(100) GRANULARITY 1,
    INDEX lists tags TYPE set(0) GRANULARITY 1,
    INDEX too_many ms TYPE set(5) GRANULARITY 1,
    INDEX hashes (user_id, price, tags) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX tokens url TYPE tokenbf_v1(256, 3, 0) GRANULARITY 3,
    INDEX ngrams lower(city) TYPE ngrambf_v1(3, 64, 2, 7) GRANULARITY 1
)
ENGINE = MergeTree
ORDER BY user_id
SETTINGS index_granularity = 128, min_rows_for_wide_part = 500, min_bytes_for_wide_part = 0
