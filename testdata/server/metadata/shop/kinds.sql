ATTACH TABLE kinds
(
    `k` UInt32 CODEC(Delta(4), ZSTD(1)),
    `at` DateTime64(3, 'Asia/Tokyo') CODEC(DoubleDelta),
    `ratio` Float64 CODEC(Gorilla(8)),
    `small` Int16 CODEC(T64, LZ4),
    `money` Decimal(18, 2),
    `id` UUID,
    `state` Enum8('off' = 0, 'on' = 1),
    `code` LowCardinality(Nullable(FixedString(2))),
    `pair` Tuple(a UInt8, b Array(String)),
    `labels` Map(String, UInt16),
    `choice` Variant(String, UInt32),
    `anything` Dynamic,
    `doc` JSON
)
ENGINE = MergeTree
ORDER BY k
SETTINGS index_granularity = 16, min_rows_for_wide_part = 40, min_bytes_for_wide_part = 0
