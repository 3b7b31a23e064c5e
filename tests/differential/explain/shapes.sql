-- Key types, skip indexes on arrays, maps and text, subqueries, and the less common shapes of aggregation.
CREATE TABLE t (id UInt64, ts DateTime, d Date, dt64 DateTime64(3), uid UUID, big Int128, flag Bool, s String, lc LowCardinality(Nullable(String)), ns Nullable(String), tags Array(String), m Map(String,String), tup Tuple(a UInt32, b String), v6 IPv6, d32 Date32, f32 Float32, msg String, k UInt32, al UInt32 ALIAS k*2, mat UInt32 MATERIALIZED k+1,
    INDEX it tags TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX ik mapKeys(m) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX iv mapValues(m) TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX im lower(msg) TYPE tokenbf_v1(256,2,0) GRANULARITY 1,
    INDEX ing msg TYPE ngrambf_v1(4,512,2,0) GRANULARITY 2,
    INDEX ins ns TYPE set(10) GRANULARITY 1,
    INDEX iu uid TYPE bloom_filter GRANULARITY 1,
    INDEX i2 (f32, d32) TYPE minmax GRANULARITY 1,
    PROJECTION pu (SELECT id, uid ORDER BY uid),
    PROJECTION pb (SELECT id, big, flag ORDER BY flag, big),
    PROJECTION plc (SELECT id, lc ORDER BY lc),
    PROJECTION p64 (SELECT id, dt64 ORDER BY dt64),
    PROJECTION pt (SELECT id, tup ORDER BY tup.a),
    PROJECTION p6 (SELECT id, v6 ORDER BY v6),
    PROJECTION pk (SELECT id, k, s, mat ORDER BY k),
    PROJECTION ps (SELECT id, s ORDER BY s),
    PROJECTION pd (SELECT id, d ORDER BY d),
    PROJECTION tot (SELECT sum(k), count(), max(id), argMax(s, k), uniqCombined(s), quantiles(0.5,0.9)(k), topK(3)(s)),
    PROJECTION byd (SELECT d, flag, sum(k), count(), avg(k), sum(k*k), any(s) GROUP BY d, flag),
    PROJECTION aw (SELECT s, sum(k) WHERE flag GROUP BY s))
ENGINE=MergeTree PARTITION BY toYYYYMM(ts) ORDER BY (toStartOfDay(ts), id) SETTINGS index_granularity=32, allow_nullable_key=1;
INSERT INTO t SELECT number, toDateTime('2025-01-01 00:00:00')+number*600, toDate('2024-01-01')+cityHash64(number)%500, toDateTime64('2025-01-01 00:00:00',3)+cityHash64(number,1)%1000000/7, reinterpretAsUUID(sipHash128(number%900)), toInt128(cityHash64(number,2)%5000)-2500, number%3=0, concat('s',toString(cityHash64(number,3)%700)), if(number%10=0,NULL,concat('l',toString(number%37))), if(intDiv(number,300)%4=0,NULL,toString(intDiv(number,200))), [concat('t',toString(intDiv(number,50))), 'x'], map(concat('k',toString(intDiv(number,90))), concat('v',toString(intDiv(number,70)))), (cityHash64(number,4)%1000,'b'), toIPv6(concat('::',hex(toUInt16(number)))), toDate32('2020-01-01')+intDiv(number,10), intDiv(number,7)/4, concat('Error code ',toString(intDiv(number,40)),' in module-',toString(intDiv(number,333)),' done'), cityHash64(number,5)%3000 FROM numbers(10000);
SELECT id FROM t WHERE uid = '00000000-0000-0000-0000-000000000001';
SELECT id FROM t WHERE uid > '80000000-0000-0000-c000-000000000001';
SELECT * FROM t WHERE uid IN ('00000000-0000-0000-0000-000000000001', toUUID('10000000-0000-0000-0000-000000000001'));
SELECT id FROM t WHERE flag AND big > 2000;
SELECT id FROM t WHERE NOT flag AND big < -2000;
SELECT id FROM t WHERE flag = true AND big = 7;
SELECT id FROM t WHERE big IN (1, 2, -300);
SELECT id FROM t WHERE lc = 'l5';
SELECT id FROM t WHERE lc IS NULL;
SELECT id FROM t WHERE lc != 'l5';
SELECT id FROM t WHERE lc LIKE 'l1%';
SELECT id FROM t WHERE lc IN ('l1', NULL);
SELECT id FROM t WHERE lc <=> 'l1';
SELECT id FROM t WHERE coalesce(lc, 'l3') = 'l3';
SELECT id FROM t WHERE dt64 > toDateTime('2025-01-02 10:00:00');
SELECT id FROM t WHERE dt64 < toDate('2025-01-02');
SELECT id FROM t WHERE dt64 < '2025-01-01 01:00:00.5';
SELECT id FROM t WHERE dt64 < toDateTime64('2025-01-01 01:00:00.5', 6);
SELECT id FROM t WHERE dt64 < 1735693200;
SELECT id FROM t WHERE dt64 < 1735693200.5;
SELECT id FROM t WHERE toStartOfInterval(dt64, INTERVAL 15 MINUTE) = '2025-01-01 01:00:00';
SELECT id FROM t WHERE toUnixTimestamp64Milli(dt64) < 1735693200000;
SELECT id FROM t WHERE date_trunc('hour', dt64) = '2025-01-01 01:00:00';
SELECT id FROM t WHERE tup.a = 5;
SELECT id FROM t WHERE tup.1 = 5;
SELECT id FROM t WHERE v6 = '::ff';
SELECT id FROM t WHERE v6 < toIPv6('::fff');
SELECT id FROM t WHERE al = 10;
SELECT al FROM t WHERE k = 10;
SELECT mat FROM t WHERE k = 10;
SELECT id FROM t WHERE k = 10 AND 1;
SELECT id FROM t WHERE 1 ORDER BY k;
SELECT id FROM t WHERE 0;
SELECT id FROM t WHERE k = NULL;
SELECT id FROM t WHERE k IN ();
SELECT id FROM t WHERE k = id AND id = 5;
SELECT id FROM t WHERE id < k AND k < 50;
SELECT id FROM t WHERE has([1, 2, 900], k);
SELECT id FROM t WHERE k IN [1, 2000];
SELECT id FROM t WHERE k IN (SELECT 5);
SELECT id FROM t WHERE k IN (SELECT arrayJoin([5, 2000]));
SELECT id FROM t WHERE k = (SELECT 5);
SELECT id FROM t WHERE indexHint(k = 5);
SELECT id FROM t WHERE indexHint(ts < '2025-01-03');
SELECT id FROM t WHERE (k = 5) = 1;
SELECT id FROM t WHERE (k > 5) = 0;
SELECT id FROM t WHERE (k = 5) != 0;
SELECT id FROM t WHERE if(k = 5, 1, 0);
SELECT id FROM t WHERE k < -1;
SELECT id FROM t WHERE k >= 0;
SELECT id FROM t WHERE k >= 0 AND id > 5;
SELECT id FROM t WHERE k < 0 AND id > 5;
SELECT id FROM t WHERE k > 3 AND k < 4;
SELECT id FROM t WHERE toString(k) = '55';
SELECT id FROM t WHERE CAST(k AS Int16) = 55;
SELECT id FROM t WHERE k::String LIKE '55%';
SELECT id FROM t WHERE bitAnd(k, 1) = 1;
SELECT id FROM t WHERE sqrt(k) < 5;
SELECT id FROM t WHERE k * -2 > -50;
SELECT id FROM t WHERE 100 / k > 5;
SELECT id FROM t WHERE greatest(k, 5) = 5;
SELECT id FROM t WHERE materialize(k) = 5;
SELECT id FROM t WHERE toNullable(k) = 5;
SELECT id FROM t WHERE (k, id) < (5, 5);
SELECT id FROM t WHERE (k, id) != (5, 5);
SELECT id FROM t WHERE d < toDateTime('2024-02-01 10:00:00');
SELECT id FROM t WHERE d > toDate32('2025-04-01');
SELECT id FROM t WHERE toYYYYMMDD(d) = 20240505;
SELECT id FROM t WHERE toISOYear(d) = 2025;
SELECT id FROM t WHERE toQuarter(d) = 3;
SELECT id FROM t WHERE toStartOfWeek(d) = '2024-05-05';
SELECT id FROM t WHERE addDays(d, 1) = '2024-05-05';
SELECT id FROM t WHERE d + INTERVAL 1 MONTH = '2024-05-05';
SELECT id FROM t WHERE dateDiff('day', d, toDate('2024-05-05')) = 3;
SELECT id FROM t WHERE toDateTime(d) = '2024-05-05 00:00:00';
SELECT id FROM t WHERE toString(d) = '2024-05-05';
SELECT * FROM t WHERE ts < toDate('2025-01-05');
SELECT * FROM t WHERE ts > toDateTime64('2025-03-05 00:00:00.5', 3);
SELECT * FROM t WHERE toDate(ts) = '2025-02-05';
SELECT * FROM t WHERE toYear(ts) = 2025 AND toMonth(ts) = 2;
SELECT * FROM t WHERE ts IN ('2025-01-05 00:10:00', '2025-03-05 00:10:00');
SELECT * FROM t WHERE ts > 1740000000;
SELECT * FROM t WHERE _part = '202501_1_1_0';
SELECT * FROM t WHERE _part LIKE '202501%' OR id = 5;
SELECT * FROM t WHERE _partition_id IN ('202502') AND id > 5000;
SELECT * FROM t WHERE _partition_value.1 = 202502;
SELECT * FROM t WHERE _part_offset = 40 AND id > 10;
SELECT id FROM t WHERE s >= 's5' AND s < 's6';
SELECT id FROM t WHERE s LIKE 's55';
SELECT id FROM t WHERE s LIKE 's55%%';
SELECT id FROM t WHERE NOT startsWith(s, 's1');
SELECT id FROM t WHERE s REGEXP '^s1(2|3)';
SELECT id FROM t WHERE match(s, '^(s12|s13)');
SELECT id FROM t WHERE match(s, '^s12$');
SELECT id FROM t WHERE length(s) = 2;
SELECT id FROM t WHERE left(s, 2) = 's1';
SELECT id FROM t WHERE s = '';
SELECT id FROM t WHERE s = '' AND k > 5;
SELECT * FROM t WHERE has(tags, 't5');
SELECT * FROM t WHERE hasAny(tags, ['t5', 't100']);
SELECT * FROM t WHERE hasAll(tags, ['t5', 'x']);
SELECT * FROM t WHERE indexOf(tags, 't5') > 0;
SELECT * FROM t WHERE indexOf(tags, 't5') = 1;
SELECT * FROM t WHERE tags = ['t5', 'x'];
SELECT * FROM t WHERE NOT has(tags, 't5');
SELECT * FROM t WHERE arrayExists(x -> x = 't5', tags);
SELECT * FROM t WHERE arrayJoin(tags) = 't5';
SELECT * FROM t WHERE arrayJoin(tags) IN ('t5');
SELECT id FROM t ARRAY JOIN tags WHERE tags = 't5';
SELECT * FROM t WHERE m['k5'] = 'v7';
SELECT * FROM t WHERE m['k5'] = '';
SELECT * FROM t WHERE m['k5'] != '';
SELECT * FROM t WHERE m['k5'] IN ('v7', 'v6');
SELECT * FROM t WHERE m['k5'] LIKE 'v7%';
SELECT * FROM t WHERE mapContains(m, 'k5');
SELECT * FROM t WHERE has(m, 'k5');
SELECT * FROM t WHERE has(mapValues(m), 'v5');
SELECT * FROM t WHERE hasToken(lower(msg), '17');
SELECT * FROM t WHERE lower(msg) LIKE '%code 17 %';
SELECT * FROM t WHERE msg LIKE '%code 17 %';
SELECT * FROM t WHERE msg ILIKE '%code 17 %';
SELECT * FROM t WHERE hasTokenCaseInsensitive(msg, '17');
SELECT * FROM t WHERE match(msg, 'code 17 .*module-2');
SELECT * FROM t WHERE match(msg, 'code (171|182) in');
SELECT * FROM t WHERE match(msg, 'code 17 |code 99 ');
SELECT * FROM t WHERE match(lower(msg), 'code 17 in m.d');
SELECT * FROM t WHERE match(msg, '(?i)code 17 ');
SELECT * FROM t WHERE msg IN ('Error code 5 in module-0 done', 'zzzzz');
SELECT * FROM t WHERE position(msg, 'code 17 ') > 0;
SELECT * FROM t WHERE ns = '5';
SELECT * FROM t WHERE ns IS NULL;
SELECT * FROM t WHERE ns != '5';
SELECT * FROM t WHERE NOT (ns = '5' OR k = 1);
SELECT * FROM t WHERE f32 > 300.1;
SELECT * FROM t WHERE f32 = 30;
SELECT * FROM t WHERE d32 < '2020-02-01' OR f32 > 350;
SELECT * FROM t WHERE d32 < toDate('2020-02-01');
SELECT * FROM t WHERE toYear(d32) = 2021;
SELECT sum(k), max(id) FROM t;
SELECT argMax(s, k), uniqCombined(s) FROM t;
SELECT quantiles(0.1)(k) FROM t;
SELECT quantile(0.5)(k) FROM t;
SELECT topK(4)(s) FROM t;
SELECT topK(3)(s) FROM t;
SELECT sumState(k) FROM t;
SELECT sum(k) FROM t WHERE _partition_id = '202502';
SELECT sum(k) FROM t WHERE toYYYYMM(ts) = 202502;
SELECT _part, sum(k) FROM t GROUP BY _part;
SELECT _partition_id, count() FROM t GROUP BY 1;
SELECT d, sum(k), count(), avg(k) FROM t GROUP BY ALL;
SELECT d, sum(k) FROM t GROUP BY d WITH TOTALS;
SELECT d, flag, sum(k) FROM t GROUP BY GROUPING SETS ((d), (flag));
SELECT d, flag, sum(k) FROM t GROUP BY CUBE(d, flag);
SELECT toMonth(d) AS mo, sum(k * k), any(s) FROM t WHERE NOT flag GROUP BY mo ORDER BY sum(k);
SELECT d, sum(k) OVER (ORDER BY d) FROM t;
SELECT d, sum(sum(k)) OVER (ORDER BY d) FROM t GROUP BY d;
SELECT id, row_number() OVER (PARTITION BY k ORDER BY id) FROM t;
SELECT d, max(d), sum(k) FROM t GROUP BY d;
SELECT s, sum(k) FROM t WHERE flag GROUP BY s;
SELECT s, sum(k) FROM t WHERE flag AND s = 's5' GROUP BY s;
SELECT s, sumIf(k, flag) FROM t GROUP BY s;
SELECT count(DISTINCT d) FROM t;
SELECT uniq(d) FROM (SELECT DISTINCT d FROM t);
SELECT count() FROM (SELECT d FROM t GROUP BY d);
SELECT count() FROM (SELECT * FROM t);
SELECT count(), count() + 1 FROM t;
SELECT count(id) FROM t;
SELECT count() FROM t WHERE 1;
SELECT count() FROM t WHERE 0;
SELECT count() FROM t WHERE id > 100000;
SELECT count() FROM t WHERE toStartOfDay(ts) > '2025-01-20 00:00:00';
SELECT count() FROM t WHERE ts > '2025-01-20 00:00:00';
SELECT count() FROM t WHERE ts >= '2025-02-01 00:00:00';
SELECT min(toStartOfDay(ts)), max(ts) FROM t;
SELECT DISTINCT toYYYYMM(ts) FROM t;
SELECT DISTINCT k FROM t ORDER BY k;
SELECT id FROM t ORDER BY k LIMIT 1 BY s;
SELECT k FROM (SELECT k, id FROM t ORDER BY k LIMIT 10) WHERE k > 5;
SELECT k FROM (SELECT k, id FROM t ORDER BY k);
SELECT k FROM (SELECT * FROM t) ORDER BY k;
SELECT * FROM (SELECT d, sum(k) AS x FROM t GROUP BY d) WHERE d = '2024-05-05' AND x > 1;
SELECT d FROM (SELECT d, uniq(msg) AS x FROM t GROUP BY d);
WITH 5 AS five, q AS (SELECT id, k AS kk FROM t) SELECT q.id FROM q WHERE kk = five;
SELECT k + 1 AS k FROM t WHERE k = 5;
SELECT 1 FROM t WHERE k = 5;
SELECT 1 FROM t ORDER BY k;
SELECT id FROM t WHERE flag = 1 ORDER BY big;
SELECT id FROM t ORDER BY k NULLS FIRST;
SELECT id FROM t WHERE id > 100000 SETTINGS force_optimize_projection = 1;
SELECT id FROM t WHERE k > 100000 SETTINGS force_optimize_projection = 1;
SELECT count() FROM t WHERE toYYYYMM(ts) IN (202501) SETTINGS force_primary_key = 1;
SELECT count() FROM t SETTINGS force_primary_key = 1;
SELECT count() FROM t SETTINGS force_optimize_projection_name = 'pk';
SELECT * FROM t WHERE has(tags, 't5') SETTINGS force_data_skipping_indices = 'it';
SELECT * FROM t WHERE has(tags, 't5') SETTINGS force_data_skipping_indices = 'it', use_skip_indexes = 0;
SELECT id FROM t PREWHERE k > 5 WHERE k < 3;
