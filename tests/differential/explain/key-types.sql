-- Keys and skip indexes of the less common types.
CREATE TABLE t (id UInt64, d Date, ts DateTime('Europe/Berlin'), ver UInt32, del UInt8, region FixedString(2), u UUID, ip6 IPv6, big Int128, d32 Date32, lc LowCardinality(Nullable(String)), tp Tuple(UInt8, String), arr Array(UInt32), lat Float64, lon Float64, msg String, m Map(LowCardinality(String), String), sa SimpleAggregateFunction(sum, UInt64), tm Time, 
    INDEX a (lat, lon) TYPE minmax GRANULARITY 2,
    INDEX b u TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX c ip6 TYPE bloom_filter GRANULARITY 1,
    INDEX e lc TYPE set(5) GRANULARITY 1,
    INDEX f mapValues(m) TYPE tokenbf_v1(512, 3, 0) GRANULARITY 1,
    INDEX g (region, ver) TYPE set(50) GRANULARITY 1,
    INDEX h arr TYPE set(0) GRANULARITY 1,
    INDEX i length(msg) TYPE minmax GRANULARITY 1,
    INDEX k big TYPE minmax GRANULARITY 1,
    INDEX l ver * id TYPE minmax GRANULARITY 1,
    PROJECTION pu (SELECT u, id ORDER BY u),
    PROJECTION p6 (SELECT ip6, id ORDER BY ip6),
    PROJECTION pb (SELECT big, d32 ORDER BY big),
    PROJECTION p32 (SELECT d32, id ORDER BY d32),
    PROJECTION plc (SELECT lc, id ORDER BY lc),
    PROJECTION ptp (SELECT tp, id ORDER BY tp),
    PROJECTION parr (SELECT arr, id ORDER BY arr),
    PROJECTION pm (SELECT lat, lon, id ORDER BY mortonEncode(toUInt32(lat), toUInt32(lon))),
    PROJECTION pr (SELECT msg, id ORDER BY reverse(msg)),
    PROJECTION ptm (SELECT tm, id ORDER BY tm),
    PROJECTION psa (SELECT sa, id ORDER BY sa),
    PROJECTION ix INDEX lon TYPE basic,
    PROJECTION ag (SELECT region, lc, sum(sa), count(), max(ver), count(lc), min(d32) GROUP BY region, lc)
) ENGINE = ReplacingMergeTree(ver, del) PARTITION BY (toYYYYMM(d), region) ORDER BY (region, d, id) SETTINGS index_granularity = 16, allow_nullable_key = 1, deduplicate_merge_projection_mode = 'rebuild', allow_suspicious_primary_key = 1;
INSERT INTO t SELECT number, toDate('2025-01-01') + intDiv(number, 100), toDateTime('2025-01-01 00:00:00', 'UTC') + number * 864, number % 7, 0, ['de','fr'][1 + number % 2], toUUID(concat(leftPad(hex(intHash32(number)), 8, '0'), '-0000-0000-', leftPad(toString(number % 9999), 4, '0'), '-000000000000')), toIPv6(concat('2001:db8::', hex(toUInt16(intHash32(number) % 5000 + 4096)))), toInt128(number) * 1000000000000000000 * 100 - 5, toDate32('1950-01-01') + intHash32(number) % 40000, if(number % 400 < 50, NULL, toString(intDiv(number, 500))), (number % 200, 'x'), [intDiv(number, 300), 7], intDiv(number, 80) + 0.5, intDiv(number, 20) % 90 + 0.25, concat('line ', repeat('x', intDiv(number, 300)), toString(number)), map('k', concat('v', toString(intDiv(number, 100)), ' w')), number % 500, toTime(intHash32(number) % 86400) FROM numbers(6000);
INSERT INTO t SELECT * REPLACE (ver + 1 AS ver) FROM t WHERE id % 10 < 2 AND id > 2000;
SELECT id FROM t FINAL WHERE id = 77;
SELECT id FROM t FINAL WHERE region = 'de' AND d = '2025-01-20';
SELECT id FROM t FINAL WHERE toYYYYMM(d) = 202502;
SELECT count() FROM t FINAL;
SELECT id FROM t FINAL PREWHERE region = 'de' WHERE d > '2025-02-20';
SELECT id FROM t FINAL WHERE _part = '202501-6465_1_1_0';
SELECT id FROM t WHERE lat BETWEEN 10 AND 11 AND lon < 30;
SELECT id FROM t WHERE (lat, lon) = (10.5, 40.25);
SELECT id FROM t WHERE lat = 10.5 AND lon = 40.25;
SELECT id FROM t WHERE toUInt32(lat) BETWEEN 10 AND 11 AND toUInt32(lon) BETWEEN 40 AND 44;
SELECT id FROM t WHERE lat > 1e1 AND lat < inf;
SELECT id FROM t WHERE NOT lat > 10;
SELECT id FROM t WHERE isNaN(lat);
SELECT id FROM t WHERE lat != lat;
SELECT msg FROM t WHERE lon = 40.25;
SELECT lon FROM t WHERE lon = 40.25;
SELECT lon, _part_offset FROM t WHERE lon = 40.25;
SELECT msg FROM t WHERE lon = 400;
SELECT id FROM t WHERE u > '80000000-0000-0000-5000-000000000000';
SELECT id FROM t WHERE u = '80000000-0000-0000-5000-000000000000';
SELECT id FROM t WHERE u IN ('80000000-0000-0000-5000-000000000000', '10000000-0000-0000-0001-000000000000');
SELECT id FROM t WHERE toString(u) = '80000000-0000-0000-5000-000000000000';
SELECT id FROM t WHERE u = toUUIDOrNull('80000000-0000-0000-5000-000000000000');
SELECT id FROM t WHERE u = toUUIDOrNull('nope');
SELECT id FROM t WHERE empty(u);
SELECT id FROM t WHERE ip6 = '2001:db8::1100';
SELECT id FROM t WHERE ip6 BETWEEN toIPv6('2001:db8::1100') AND toIPv6('2001:db8::1200');
SELECT d32 FROM t WHERE big > 500000000000000000000000;
SELECT d32 FROM t WHERE big > '500000000000000000000000';
SELECT d32 FROM t WHERE big > toInt128('500000000000000000000000');
SELECT d32 FROM t WHERE big < 0;
SELECT d32 FROM t WHERE big IN (-5, 7);
SELECT id FROM t WHERE d32 < '1960-01-01';
SELECT id FROM t WHERE d32 < toDate('1975-01-01');
SELECT id FROM t WHERE d32 < toDateTime('1975-01-01 10:00:00');
SELECT id FROM t WHERE toYear(d32) = 1955;
SELECT id FROM t WHERE toYear(d32) = 1985;
SELECT id FROM t WHERE toYYYYMM(d32) = 195503;
SELECT id FROM t WHERE toDate(d32) = '1985-03-01';
SELECT id FROM t WHERE lc = '3';
SELECT id FROM t WHERE lc != '3';
SELECT id FROM t WHERE lc IS NULL;
SELECT id FROM t WHERE lc IS NOT NULL;
SELECT id FROM t WHERE lc IS NULL OR lc = '3';
SELECT id FROM t WHERE lc IN ('3', NULL);
SELECT id FROM t WHERE lc NOT IN ('3', NULL);
SELECT id FROM t WHERE lc <=> NULL;
SELECT id FROM t WHERE lc IS DISTINCT FROM '3';
SELECT id FROM t WHERE coalesce(lc, '') = '';
SELECT id FROM t WHERE lc LIKE '1%';
SELECT id FROM t WHERE lc = '';
SELECT id FROM t WHERE nullIf(lc, '3') = '4';
SELECT id FROM t ORDER BY lc NULLS FIRST;
SELECT id FROM t WHERE tp = (5, 'x');
SELECT id FROM t WHERE tp > (190, 'x');
SELECT id FROM t WHERE tp IN ((5, 'x'), (6, 'y'));
SELECT id FROM t WHERE tp.1 = 5;
SELECT id FROM t WHERE arr = [3, 7];
SELECT id FROM t WHERE arr > [17];
SELECT id FROM t WHERE arr IN ([3, 7], [4, 7]);
SELECT id FROM t WHERE has(arr, 3);
SELECT id FROM t WHERE arr[1] = 3;
SELECT id FROM t WHERE empty(arr);
SELECT id FROM t WHERE arr = [];
SELECT id FROM t WHERE msg = 'line 17';
SELECT id FROM t WHERE msg IN ('line 17', 'line 18');
SELECT id FROM t WHERE reverse(msg) LIKE '71%';
SELECT id FROM t WHERE msg LIKE '%17';
SELECT id FROM t WHERE length(msg) > 25;
SELECT id FROM t WHERE msg = '';
SELECT id FROM t WHERE m['k'] = 'v17 w';
SELECT id FROM t WHERE m['k'] LIKE '%v17 %';
SELECT id FROM t WHERE m['k'] LIKE 'v17 %';
SELECT id FROM t WHERE hasToken(m['k'], 'v17');
SELECT id FROM t WHERE m['k'] IN ('v17 w', 'v18 w');
SELECT id FROM t WHERE has(mapValues(m), 'v17 w');
SELECT id FROM t WHERE mapContainsValue(m, 'v17 w');
SELECT id FROM t WHERE mapContainsValueLike(m, 'v17 %');
SELECT id FROM t WHERE ver = 7;
SELECT id FROM t WHERE ver = 7 OR region = 'it';
SELECT id FROM t WHERE concat(region, toString(ver)) = 'de7';
SELECT id FROM t WHERE ver * id > 30000;
SELECT id FROM t WHERE id * ver > 30000;
SELECT id FROM t WHERE region = 'd';
SELECT id FROM t WHERE region = 'deu';
SELECT id FROM t WHERE region > 'deu';
SELECT id FROM t WHERE region LIKE 'd%';
SELECT id FROM t WHERE region IN ('de', 'x');
SELECT id FROM t WHERE upper(region) = 'DE';
SELECT id FROM t WHERE toString(region) = 'de';
SELECT id FROM t WHERE (region, toYYYYMM(d)) IN (('de', 202501));
SELECT id FROM t WHERE (region, d, id) > ('fr', '2025-02-20', 5);
SELECT id FROM t WHERE tm < '01:00:00';
SELECT id FROM t WHERE sa = 7;
SELECT id FROM t WHERE sa + 1 < 7;
SELECT id FROM t WHERE d = toDate(ts) AND ts > '2025-02-20';
SELECT id FROM t WHERE d >= toStartOfMonth(toDate('2025-02-20')) AND d < toLastDayOfMonth(toDate('2025-02-20'));
SELECT id FROM t WHERE d - 10 > '2025-02-10';
SELECT id FROM t WHERE toDate('2025-03-01') - d < 5;
SELECT id FROM t WHERE toDateTime(d) > '2025-02-20 10:00:00';
SELECT id FROM t WHERE toRelativeMonthNum(d) = 24302;
SELECT id FROM t WHERE toUInt16(d) > 20140;
SELECT id FROM t WHERE toStartOfInterval(d, INTERVAL 1 WEEK) = '2025-02-17';
SELECT id FROM t WHERE date_trunc('month', d) = '2025-02-01';
SELECT id FROM t WHERE toLastDayOfMonth(d) = '2025-02-28';
SELECT id FROM t WHERE toWeek(d) = 5;
SELECT id FROM t WHERE toDayOfYear(d) = 5;
SELECT id FROM t WHERE monthName(d) = 'March';
SELECT id FROM t WHERE d NOT IN ('2025-01-01') AND NOT (d > '2025-01-03');
SELECT region, sum(sa) FROM t GROUP BY region;
SELECT lc, count(lc) FROM t GROUP BY lc;
SELECT count(lc) FROM t;
SELECT region, max(ver) FROM t WHERE lc IS NULL GROUP BY region;
SELECT ifNull(lc, '-') x, count() FROM t GROUP BY x;
SELECT region, count() FROM t GROUP BY region;
SELECT region, toYYYYMM(d), min(d), count() FROM t GROUP BY 1, 2;
SELECT min(region), max(region) FROM t;
SELECT DISTINCT region FROM t;
SELECT uniqExact(region) FROM t;
SELECT region, count() FROM t WHERE region = 'it' GROUP BY region;
SELECT count() FROM t WHERE region = 'de';
SELECT count() FROM t WHERE region = 'de' AND d > '2025-01-20';
SELECT count() FROM t WHERE region != 'de' AND d > '2025-01-20';
SELECT count(), count() + 1 FROM t WHERE region = 'de' AND d > '2025-01-20';
SELECT count() FROM (SELECT id FROM t WHERE region = 'de' AND d > '2025-01-20');
SELECT count(id) FROM t WHERE region = 'de' AND d > '2025-01-20';
SELECT count() FROM t WHERE region = 'de' AND d > '2025-01-20' GROUP BY 'x';
