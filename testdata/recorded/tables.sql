-- The tables of cases.toml. Times lie in 2001 or in 2100, so that what has expired does not depend on the day.

CREATE VIEW draws AS SELECT number AS n, intDiv(n, 20) AS batch, toUInt32(intHash32(n) % 12) AS k, toInt32(intHash32(n + 100) % 7) - 3 AS v,
    ['Accra', 'Hanoi', 'Lima', 'Oslo'][1 + intHash32(n + 200) % 4] AS city
FROM numbers(60);

-- Equal keys keep the order of their parts. Two partitions, wide parts and both kinds of projection.
CREATE TABLE plain (k UInt32, n UInt8, city LowCardinality(String), tags Array(String), price Nullable(Float64),
    PROJECTION by_city (SELECT city, n ORDER BY city, n), PROJECTION per_city (SELECT city, count(), max(n) GROUP BY city))
ENGINE = MergeTree PARTITION BY k % 2 ORDER BY k SETTINGS index_granularity = 4, min_bytes_for_wide_part = 0;
INSERT INTO plain SELECT k, n, city, arrayResize([city], n % 3), if(v = 0, NULL, v / 4) FROM draws WHERE batch = 0;
INSERT INTO plain SELECT k, n, city, arrayResize([city], n % 3), if(v = 0, NULL, v / 4) FROM draws WHERE batch > 0;

CREATE TABLE deleted (k UInt32, n UInt8) ENGINE = MergeTree ORDER BY k;
INSERT INTO deleted SELECT k, n FROM draws WHERE batch = 0;
INSERT INTO deleted SELECT k, n FROM draws WHERE batch = 1;
DELETE FROM deleted WHERE n % 3 = 0;

CREATE TABLE replacing (k UInt32, n UInt8, city String, PROJECTION per_city (SELECT city, count() GROUP BY city))
ENGINE = ReplacingMergeTree ORDER BY k SETTINGS deduplicate_merge_projection_mode = 'rebuild';
INSERT INTO replacing SELECT k, n, city FROM draws WHERE batch = 0;
INSERT INTO replacing SELECT k, n, city FROM draws WHERE batch = 1;

-- Versions tie and go backwards, and some winners are marked as deleted.
CREATE TABLE versions (k UInt32, n UInt8, version UInt8, is_deleted UInt8) ENGINE = ReplacingMergeTree(version, is_deleted) ORDER BY k
SETTINGS allow_experimental_replacing_merge_with_cleanup = 1;
INSERT INTO versions SELECT k, n, abs(v), n % 3 = 0 FROM draws WHERE batch = 0;
INSERT INTO versions SELECT k, n, abs(v), n % 3 = 0 FROM draws WHERE batch > 0;

-- Signs add up to less than zero (1), to more (2), to zero with a state last (3) and with a cancel last (4).
CREATE TABLE collapsing (k UInt32, n UInt8, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY k;
INSERT INTO collapsing VALUES (1, 1, -1), (1, 2, 1), (2, 3, 1), (2, 4, 1), (3, 5, -1), (4, 6, 1), (5, 7, 1);
INSERT INTO collapsing VALUES (1, 8, -1), (2, 9, -1), (3, 10, 1), (4, 11, -1), (6, 12, -1);

CREATE TABLE versioned_collapsing (k UInt32, n UInt8, sign Int8, version UInt8) ENGINE = VersionedCollapsingMergeTree(sign, version) ORDER BY k;
INSERT INTO versioned_collapsing SELECT k % 4, n, if(v < 0, -1, 1), n % 2 FROM draws WHERE batch = 0;
INSERT INTO versioned_collapsing SELECT k % 4, n, if(v > 0, -1, 1), n % 2 FROM draws WHERE batch = 1;

-- Sums wrap (1), a row whose sums are all zero goes (2), and other columns keep their first value.
CREATE TABLE summing (k UInt32, small UInt8, money Decimal(9, 2), note String) ENGINE = SummingMergeTree ORDER BY k;
INSERT INTO summing VALUES (1, 200, 1.25, 'first'), (2, 0, 3.5, 'goes'), (3, 1, 0, 'alone');
INSERT INTO summing VALUES (1, 100, -0.5, 'second'), (2, 0, -3.5, 'goes too');

CREATE TABLE summed_map (k UInt32, hitsMap Nested(city String, hits Int32)) ENGINE = SummingMergeTree ORDER BY k;
INSERT INTO summed_map SELECT k % 5, [city], [v] FROM draws WHERE batch = 0;
INSERT INTO summed_map SELECT k % 5, [city], [v] FROM draws WHERE batch = 1;

CREATE TABLE aggregating (k UInt32, rows AggregateFunction(count), mean AggregateFunction(avg, Int32),
    latest AggregateFunction(argMax, String, UInt64), least SimpleAggregateFunction(min, Int32))
ENGINE = AggregatingMergeTree ORDER BY k;
INSERT INTO aggregating SELECT k % 5 AS key, countState(), avgState(toInt32(v)), argMaxState(city, n), min(v) FROM draws WHERE batch = 0 GROUP BY key;
INSERT INTO aggregating SELECT k % 5 AS key, countState(), avgState(toInt32(v)), argMaxState(city, n), min(v) FROM draws WHERE batch = 1 GROUP BY key;

CREATE TABLE coalescing (k UInt32, city Nullable(String), v Nullable(Int32)) ENGINE = CoalescingMergeTree ORDER BY k;
INSERT INTO coalescing SELECT k, if(n % 2, city, NULL), if(n % 3, NULL, v) FROM draws WHERE batch = 0;
INSERT INTO coalescing SELECT k, if(n % 2, city, NULL), if(n % 3, NULL, v) FROM draws WHERE batch = 1;

CREATE TABLE duplicates (k UInt32, city String, v Int32) ENGINE = MergeTree ORDER BY k;
INSERT INTO duplicates SELECT k % 3, city, v % 2 FROM draws WHERE batch = 0;
INSERT INTO duplicates SELECT k % 3, city, v % 2 FROM draws WHERE batch = 1;

CREATE VIEW dated AS SELECT *, toDateTime(if(n % 2, '2001-02-03 04:05:06', '2100-01-01 00:00:00'), 'UTC') AS at FROM draws;

CREATE TABLE expiring (k UInt32, at DateTime('UTC'), v Int32, city String DEFAULT 'nowhere' TTL at + INTERVAL 1 DAY)
ENGINE = MergeTree ORDER BY k TTL at + INTERVAL 1 MONTH DELETE WHERE v < 0;
INSERT INTO expiring SELECT k, at, v, city FROM dated WHERE batch = 0;
INSERT INTO expiring SELECT k, at, v, city FROM dated WHERE batch = 1;

CREATE TABLE rolled_up (city String, at DateTime('UTC'), v Int64, n UInt8) ENGINE = MergeTree ORDER BY (city, at)
TTL at + INTERVAL 1 MONTH GROUP BY city SET v = sum(v), n = max(n);
INSERT INTO rolled_up SELECT city, at, v, n FROM dated WHERE batch = 0;
INSERT INTO rolled_up SELECT city, at, v, n FROM dated WHERE batch = 1;

-- Two replicas in other parts. Partition 0 is equal, 1 is equal only once merged, 2 differs in a value and 3 in a row.
CREATE TABLE replica_a (k UInt32, city String, v Int32) ENGINE = ReplacingMergeTree PARTITION BY k % 4 ORDER BY k;
CREATE TABLE replica_b AS replica_a;
INSERT INTO replica_a SELECT n, city, v FROM draws WHERE n < 12;
INSERT INTO replica_b VALUES (1, 'an old version', 0);
INSERT INTO replica_b SELECT n, city, v + (n = 6) FROM draws WHERE n < 12 AND n != 7;

DROP VIEW dated;
DROP VIEW draws;
