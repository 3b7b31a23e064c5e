ATTACH TABLE cities
(
    `id` UInt32,
    `city` String,
    `sales` UInt32
)
ENGINE = MergeTree
ORDER BY id
SETTINGS index_granularity = 8192
