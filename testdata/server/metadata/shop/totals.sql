ATTACH TABLE totals
(
    `city` String,
    `hits` AggregateFunction(count),
    `users` AggregateFunction(uniq, UInt64),
    `median` AggregateFunction(quantileTDigest(0.5), UInt32),
    `slowest` SimpleAggregateFunction(max, UInt32)
)
ENGINE = AggregatingMergeTree
ORDER BY city
SETTINGS index_granularity = 8192
