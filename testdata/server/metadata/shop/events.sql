ATTACH TABLE events
(
    `ts` DateTime('UTC'),
    `user_id` UInt64,
    `city` LowCardinality(String),
    `url` String,
    `ms` UInt32,
    `price` Nullable(Float64),
    `tags` Array(String),
    `refund` UInt32,
    PROJECTION by_city
    (
        SELECT *
        ORDER BY
            city,
            ts
    ),
    PROJECTION daily
    (
        SELECT
            toDate(ts),
            city,
            count(),
            sum(ms),
            max(ms)
        GROUP BY
            toDate(ts),
            city
    )
)
ENGINE = MergeTree
PARTITION BY toYYYYMM(ts)
ORDER BY (user_id, ts)
SETTINGS index_granularity = 128, min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0
