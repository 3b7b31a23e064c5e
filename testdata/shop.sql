-- ClickHouse 26.7 wrote server/ from this script, by way of tests/differential/make_testdata.py.

-- Two partitions, wide and compact parts, and both kinds of projection.
CREATE TABLE events
(
    ts DateTime('UTC'),
    user_id UInt64,
    city LowCardinality(String),
    url String,
    ms UInt32,
    price Nullable(Float64),
    tags Array(String),
    refund UInt32,
    PROJECTION by_city (SELECT * ORDER BY city, ts),
    PROJECTION daily (SELECT toDate(ts), city, count(), sum(ms), max(ms) GROUP BY toDate(ts), city)
)
ENGINE = MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (user_id, ts)
SETTINGS index_granularity = 128, min_rows_for_wide_part = 2000, min_bytes_for_wide_part = 0;
CREATE VIEW sample AS SELECT
    number AS n,
    toDateTime('2026-01-01 00:00:00', 'UTC') + intHash32(n) % 5000000 AS ts,
    toUInt64(intHash64(n) % 2000) AS user_id,
    ['Accra', 'Hanoi', 'Kyoto', 'Lima', 'Lyon', 'Oslo', 'Perth', 'Quito'][1 + intHash32(n + 1) % 8] AS city,
    concat('/item/', toString(intHash64(n + 2) % 300)) AS url,
    toUInt32(intHash32(n + 3) % 900) AS ms,
    if(n % 5 = 0, NULL, n % 97 / 4) AS price,
    arrayMap(i -> concat('t', toString((n + i) % 7)), range(n % 3)) AS tags,
    if(n % 200 = 0, n % 90, 0) AS refund
FROM numbers(10000);
INSERT INTO events SELECT * EXCEPT n FROM sample WHERE n < 6000;
INSERT INTO events SELECT * EXCEPT n FROM sample WHERE n BETWEEN 6000 AND 6499;
INSERT INTO events SELECT * EXCEPT n FROM sample WHERE n BETWEEN 6500 AND 7999;

-- Two parts whose keys interleave.
CREATE TABLE cities (id UInt32, city String, sales UInt32) ENGINE = MergeTree ORDER BY id;
INSERT INTO cities VALUES (10, 'Oslo', 5), (30, 'Lima', 7);
INSERT INTO cities VALUES (20, 'Accra', 6), (40, 'Hanoi', 9);

-- The first part is older than the projection.
CREATE TABLE visits (user_id UInt64, city LowCardinality(String), ms UInt32)
ENGINE = MergeTree ORDER BY user_id SETTINGS index_granularity = 128;
INSERT INTO visits SELECT user_id, city, ms FROM sample WHERE n < 3000;
ALTER TABLE visits ADD PROJECTION by_city (SELECT * ORDER BY city);
INSERT INTO visits SELECT user_id, city, ms FROM sample WHERE n BETWEEN 3000 AND 4999;

-- Versions of a row, a lightweight delete that leaves covered parts, and columns added later.
CREATE TABLE orders (id UInt32, version UInt8, status String, items Nested(sku String))
ENGINE = ReplacingMergeTree(version) ORDER BY id;
INSERT INTO orders VALUES (1, 1, 'new', ['a', 'b']), (2, 1, 'new', []), (3, 1, 'new', ['c']);
DELETE FROM orders WHERE id = 2;
ALTER TABLE orders ADD COLUMN `items.count` Array(UInt8), ADD COLUMN code UInt64 DEFAULT id * 10,
    ADD COLUMN label String DEFAULT concat(status, toString(code)), ADD COLUMN note Nullable(String);
INSERT INTO orders VALUES (1, 2, 'paid', ['a'], [4], 7, 'x', 'gift'), (4, 1, 'new', [], [], 8, 'y', NULL);

-- Aggregate states.
CREATE TABLE totals
(
    city String,
    hits AggregateFunction(count),
    users AggregateFunction(uniq, UInt64),
    median AggregateFunction(quantileTDigest(0.5), UInt32),
    slowest SimpleAggregateFunction(max, UInt32)
)
ENGINE = AggregatingMergeTree ORDER BY city;
INSERT INTO totals SELECT city, countState(), uniqState(user_id), quantileTDigestState(0.5)(ms), max(ms) FROM sample WHERE n < 300 GROUP BY city;
INSERT INTO totals SELECT city, countState(), uniqState(user_id), quantileTDigestState(0.5)(ms), max(ms) FROM sample WHERE n BETWEEN 300 AND 499 GROUP BY city;

-- Every kind of skip index, in a wide and a compact part.
CREATE TABLE indexed
(
    user_id UInt64,
    city LowCardinality(String),
    url String,
    ms UInt32,
    price Nullable(Float64),
    tags Array(String),
    INDEX bounds (ms, price, city) TYPE minmax GRANULARITY 2,
    INDEX members (city, intDiv(ms, 300)) TYPE set(100) GRANULARITY 1,
    INDEX lists tags TYPE set(0) GRANULARITY 1,
    INDEX too_many ms TYPE set(5) GRANULARITY 1,
    INDEX hashes (user_id, price, tags) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX tokens url TYPE tokenbf_v1(256, 3, 0) GRANULARITY 3,
    INDEX ngrams lower(city) TYPE ngrambf_v1(3, 64, 2, 7) GRANULARITY 1
)
ENGINE = MergeTree ORDER BY user_id
SETTINGS index_granularity = 128, min_rows_for_wide_part = 500, min_bytes_for_wide_part = 0;
INSERT INTO indexed SELECT user_id, city, url, ms, price, tags FROM sample WHERE n < 700;
INSERT INTO indexed SELECT user_id, city, url, ms, price, tags FROM sample WHERE n BETWEEN 700 AND 999;

-- Types and codecs, in a wide and a compact part.
CREATE TABLE kinds
(
    k UInt32 CODEC(Delta, ZSTD(1)),
    at DateTime64(3, 'Asia/Tokyo') CODEC(DoubleDelta),
    ratio Float64 CODEC(Gorilla),
    small Int16 CODEC(T64, LZ4),
    money Decimal(18, 2),
    id UUID,
    state Enum8('off' = 0, 'on' = 1),
    code LowCardinality(Nullable(FixedString(2))),
    pair Tuple(a UInt8, b Array(String)),
    labels Map(String, UInt16),
    choice Variant(String, UInt32),
    anything Dynamic,
    doc JSON
)
ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 16, min_rows_for_wide_part = 40, min_bytes_for_wide_part = 0;
CREATE VIEW kinds_sample AS SELECT
    n, intHash32(n) % 1000, ts, ms / 8, ms - 450, ms / 4, reinterpretAsUUID(sipHash128(n)), toInt8(n % 2),
    if(n % 3 = 0, NULL, substring(city, 1, 2)), (toUInt8(n), tags), map(city, ms),
    if(n % 2 = 0, city::Variant(String, UInt32), toUInt32(ms)::Variant(String, UInt32)),
    if(n % 2 = 0, url::Dynamic, n::Dynamic), concat('{"n":', toString(n), ',"', city, '":{"ok":true}}')
FROM sample;
INSERT INTO kinds SELECT * EXCEPT n FROM kinds_sample WHERE n < 50;
INSERT INTO kinds SELECT * EXCEPT n FROM kinds_sample WHERE n BETWEEN 50 AND 69;

DROP VIEW kinds_sample;
DROP VIEW sample;
