-- Projections too large for one sorted run, and stretches without duplicates that can be copied.
CREATE TABLE t (k UInt32, city LowCardinality(String), url String, rare UInt32, tags Array(UInt16),
    PROJECTION by_city (SELECT k, url ORDER BY city),
    PROJECTION per_city (SELECT city, count(), uniqExact(url) GROUP BY city),
    PROJECTION total (SELECT max(url)))
ENGINE = ReplacingMergeTree ORDER BY k SETTINGS deduplicate_merge_projection_mode = 'rebuild', min_bytes_for_wide_part = 0;
INSERT INTO t SELECT number, toString(intHash32(number) % 30), concat('https://example.com/a/long/path/to/an/item/', toString(number % 9000)), if(number % 97 = 0, number, 0), range(if(number % 100000 < 60000, 0, number % 4)) FROM numbers(0,200000);
INSERT INTO t SELECT number, toString(intHash32(number) % 30), concat('https://example.com/a/long/path/to/an/item/', toString(number % 9000)), if(number % 97 = 0, number, 0), range(if(number % 100000 < 60000, 0, number % 4)) FROM numbers(190000,150000);
INSERT INTO t SELECT number, toString(intHash32(number) % 30), concat('https://example.com/a/long/path/to/an/item/', toString(number % 9000)), if(number % 97 = 0, number, 0), range(if(number % 100000 < 60000, 0, number % 4)) FROM numbers(100000,10);
SELECT sum(cityHash64(url, tags)) FROM t WHERE k BETWEEN 150000 AND 250000;
