ATTACH TABLE visits
(
    `user_id` UInt64,
    `city` LowCardinality(String),
    `ms` UInt32,
    PROJECTION by_city
    (
        SELECT *
        ORDER BY city
    )
)
ENGINE = MergeTree
ORDER BY user_id
SETTINGS index_granularity = 128
