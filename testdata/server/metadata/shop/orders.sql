ATTACH TABLE orders
(
    `id` UInt32,
    `version` UInt8,
    `status` String,
    `items.sku` Array(String),
    `items.count` Array(UInt8),
    `code` UInt64 DEFAULT id * 10,
    `label` String DEFAULT concat(status, toString(code)),
    `note` Nullable(String)
)
ENGINE = ReplacingMergeTree(version)
ORDER BY id
SETTINGS index_granularity = 8192
