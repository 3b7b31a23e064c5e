-- A table of product events, and the forms of SQL that dashboards send.
CREATE TABLE t (id UInt64, ts DateTime64(3), day Date MATERIALIZED toDate(ts), tenant UInt32, user String, ev LowCardinality(String), url String, host String ALIAS domain(url), amount Decimal(12, 2), dur Float32, ok Bool, n Nullable(UInt16), tags Array(String), attrs Map(String, String), nest Nested(a UInt8, b String), j JSON(x UInt32),
    INDEX ia amount TYPE minmax GRANULARITY 1,
    INDEX iu (user, ev) TYPE bloom_filter GRANULARITY 1,
    INDEX il lower(url) TYPE ngrambf_v1(3, 256, 2, 0) GRANULARITY 1,
    INDEX it tags TYPE bloom_filter GRANULARITY 1,
    INDEX ij j.x TYPE minmax GRANULARITY 1,
    PROJECTION by_user (SELECT user, ts, ev, amount, tenant, tags ORDER BY user, ts),
    PROJECTION by_tenant_ev (SELECT tenant, ev, toStartOfHour(ts), dur, ts ORDER BY tenant, ev, toStartOfHour(ts)),
    PROJECTION by_tday (SELECT tenant, dur, ts ORDER BY toDate(ts), dur),
    PROJECTION errs (SELECT id, url, ts, ok, ev WHERE NOT ok AND ev = 'buy' ORDER BY id),
    PROJECTION liked (SELECT id, url WHERE url LIKE 'https://a%' ORDER BY id),
    PROJECTION nn (SELECT id, n, dur WHERE n IS NOT NULL ORDER BY dur),
    PROJECTION nn2 (SELECT id, amount WHERE id IS NOT NULL ORDER BY amount),
    PROJECTION rng (SELECT id, dur WHERE dur BETWEEN 10 AND 20 ORDER BY id),
    PROJECTION ins (SELECT id, tenant WHERE tenant IN (1, 2, 3) ORDER BY id),
    PROJECTION ne (SELECT id, user WHERE user != '' ORDER BY id),
    PROJECTION hourly (SELECT tenant, ev, toStartOfHour(ts) AS h, count(), sum(amount), avg(dur), uniqCombined(user), uniqCombined(12)(id), topK(5)(url), quantileTDigest(0.9)(dur), min(ts), max(ts), sumMap(map(ev, 1)), groupUniqArray(ev), argMax(user, ts), countIf(ok), countIf(NOT ok), sumIf(amount, ev = 'buy'), countIf(n IS NULL), countIf(user != ''), sum(length(url)), uniqIf(user, ev IN ('buy', 'view')), stddevPop(dur), sum(dur * dur), avgWeighted(dur, tenant), groupBitOr(tenant), groupBitmap(tenant), sum(toUInt64(ok)), windowFunnel(10)(toDateTime(ts), ev = 'view', ev = 'buy') GROUP BY tenant, ev, h),
    PROJECTION hosts (SELECT domain(url), day, count(), sum(amount) GROUP BY domain(url), day),
    PROJECTION tot (SELECT count(), sum(amount), max(dur)),
    PROJECTION ai (SELECT attrs['k'], tags[1], nest.a, count() GROUP BY attrs['k'], tags[1], nest.a)
) ENGINE = MergeTree PARTITION BY toMonday(day) ORDER BY (tenant, toStartOfDay(ts), cityHash64(user), id) PRIMARY KEY (tenant, toStartOfDay(ts), cityHash64(user)) SETTINGS index_granularity = 32;
INSERT INTO t (id, ts, tenant, user, ev, url, amount, dur, ok, n, tags, attrs, nest.a, nest.b, j) SELECT number, toDateTime64('2025-03-01 00:00:00', 3) + number * 150.5, intHash32(number) % 5, concat('u', toString(intHash32(number + 7) % 400)), ['view','buy','add'][1 + number % 3], concat('https://', ['a.com','b.org','c.net'][1 + intHash32(number) % 3], '/P', toString(intDiv(number, 50))), number / 10, number % 97, number % 11 != 0, if(number % 3 = 0, NULL, number % 100), [concat('t', toString(intDiv(number, 200)))], map('k', toString(number % 3)), [number % 2], ['x'], concat('{"x":', toString(intDiv(number, 10)), ',"y":"a"}') FROM numbers(12000);
SELECT id FROM t WHERE NOT ok AND ev = 'buy' AND id < 500;
SELECT id FROM t WHERE ok = 0 AND ev = 'buy' AND id < 500;
SELECT id FROM t WHERE ev = 'buy' AND (id < 500 AND NOT ok);
SELECT id FROM t PREWHERE NOT ok WHERE ev = 'buy' AND id < 500;
SELECT id FROM (SELECT * FROM t WHERE NOT ok) WHERE ev = 'buy' AND id < 500;
SELECT count() FROM t WHERE NOT ok AND ev = 'buy';
SELECT id FROM t WHERE url LIKE 'https://a%' AND id < 500;
SELECT id FROM t WHERE url LIKE 'https://a%' AND id < 500 SETTINGS optimize_rewrite_like_perfect_affix = 0;
SELECT id FROM t WHERE n IS NOT NULL AND dur < 5;
SELECT id, n FROM t WHERE n IS NOT NULL AND dur < 5;
SELECT id FROM t WHERE id IS NOT NULL AND amount > 1190;
SELECT id FROM t WHERE amount > 1190;
SELECT id FROM t WHERE dur BETWEEN 10 AND 20 AND id < 500;
SELECT id FROM t WHERE dur >= 10 AND dur <= 20 AND id < 500;
SELECT id FROM t WHERE dur >= 10 AND dur <= 20 AND dur < 15 AND id < 500;
SELECT id FROM t WHERE dur >= 10.0 AND dur <= 20 AND id < 500;
SELECT id FROM t WHERE tenant IN (1, 2, 3) AND id < 50;
SELECT id FROM t WHERE tenant IN (3, 2, 1) AND id < 50;
SELECT id FROM t WHERE tenant IN [1, 2, 3] AND id < 50;
SELECT id FROM t WHERE (tenant = 1 OR tenant = 2 OR tenant = 3) AND id < 50;
SELECT id FROM t WHERE tenant IN (1, 2, 3, 3) AND id < 50;
SELECT id, user FROM t WHERE user != '' AND id < 50;
SELECT id, user FROM t WHERE user != '' AND id < 50 SETTINGS optimize_empty_string_comparisons = 0;
SELECT tenant, count(), sum(amount), avg(dur) FROM t GROUP BY tenant;
SELECT tenant, sum(amount) / count() FROM t GROUP BY tenant;
SELECT tenant, uniqCombined(user), uniqCombined(12)(id) FROM t GROUP BY tenant;
SELECT tenant, uniqCombined(17)(user) FROM t GROUP BY tenant;
SELECT tenant, uniqCombined(id) FROM t GROUP BY tenant;
SELECT tenant, topK(5)(url) FROM t GROUP BY tenant;
SELECT tenant, topK(3)(url) FROM t GROUP BY tenant;
SELECT tenant, medianTDigest(dur) FROM t GROUP BY tenant;
SELECT tenant, quantilesTDigest(0.5, 0.9)(dur) FROM t GROUP BY tenant;
SELECT tenant, sumMap(map(ev, 1)) FROM t GROUP BY tenant;
SELECT tenant, groupUniqArray(ev) FROM t GROUP BY tenant;
SELECT tenant, groupArray(DISTINCT ev) FROM t GROUP BY tenant;
SELECT tenant, ev, groupUniqArray(ev) FROM t GROUP BY tenant, ev;
SELECT tenant, countIf(ok), countIf(NOT ok), countIf(not(ok)) FROM t GROUP BY tenant;
SELECT tenant, count() FILTER (WHERE ok) FROM t GROUP BY tenant;
SELECT tenant, count(*) FILTER (WHERE ok) FROM t GROUP BY tenant;
SELECT tenant, countIf(id, ok) FROM t GROUP BY tenant;
SELECT tenant, countIf(1, ok) FROM t GROUP BY tenant;
SELECT tenant, sum(if(ok, 0, 1)) FROM t GROUP BY tenant;
SELECT tenant, sumIf(amount, ev = 'buy') FROM t GROUP BY tenant;
SELECT tenant, sum(if(ev = 'buy', amount, 0)) FROM t GROUP BY tenant;
SELECT tenant, sum(amount) FROM t WHERE ev = 'buy' GROUP BY tenant;
SELECT tenant, countIf(n IS NULL) FROM t GROUP BY tenant;
SELECT tenant, countIf(user != '') FROM t GROUP BY tenant;
SELECT tenant, sum(length(url)) FROM t GROUP BY tenant;
SELECT tenant, uniqIf(user, ev IN ('buy', 'view')) FROM t GROUP BY tenant;
SELECT tenant, uniqIf(user, ev IN ('view', 'buy')) FROM t GROUP BY tenant;
SELECT tenant, uniqIf(user, ev = 'buy' OR ev = 'view') FROM t GROUP BY tenant;
SELECT tenant, STDDEV_POP(dur), std(dur) FROM t GROUP BY tenant;
SELECT tenant, varPop(dur) FROM t GROUP BY tenant;
SELECT tenant, sum(dur * dur), avgWeighted(dur, tenant), BIT_OR(tenant), groupBitmap(tenant) FROM t GROUP BY tenant;
SELECT tenant, sum(toUInt64(ok)) FROM t GROUP BY tenant;
SELECT tenant, sum(ok::UInt64) FROM t GROUP BY tenant;
SELECT tenant, sum(amount * 100) FROM t GROUP BY tenant;
SELECT tenant, sum(amount / 100) FROM t GROUP BY tenant;
SELECT tenant, sum(amount + 1) FROM t GROUP BY tenant;
SELECT tenant, sum(-amount) FROM t GROUP BY tenant;
SELECT tenant, avg(dur / 1000), avg(dur + 1), avg(2 * dur) FROM t GROUP BY tenant;
SELECT tenant, max(ts + 1) FROM t GROUP BY tenant;
SELECT tenant, max(ts + INTERVAL 1 DAY) FROM t GROUP BY tenant;
SELECT tenant, max(toDate(ts)) FROM t GROUP BY tenant;
SELECT tenant, windowFunnel(10)(toDateTime(ts), ev = 'view', ev = 'buy') FROM t GROUP BY tenant;
SELECT tenant, windowFunnel(20)(toDateTime(ts), ev = 'view', ev = 'buy') FROM t GROUP BY tenant;
SELECT toStartOfHour(ts) h, count() FROM t WHERE h >= '2025-03-10 00:00:00' AND tenant = 2 GROUP BY h ORDER BY h;
SELECT toStartOfHour(ts) AS ts, count() FROM t WHERE ts >= '2025-03-10 00:00:00' GROUP BY ts ORDER BY ts;
SELECT toStartOfHour(ts) AS ts, count() FROM t WHERE t.ts >= '2025-03-10 00:00:00' GROUP BY ts ORDER BY ts;
SELECT date_trunc('hour', ts) h, count() FROM t GROUP BY h;
SELECT toStartOfInterval(ts, INTERVAL 1 hour) h, count() FROM t GROUP BY h;
SELECT toUnixTimestamp(toStartOfHour(ts)) * 1000 AS x, count() FROM t GROUP BY x;
SELECT concat(ev, '-', toString(tenant)) x, count() FROM t GROUP BY x;
SELECT (ev, tenant) x, count() FROM t GROUP BY x;
SELECT ev, count() c FROM t GROUP BY ev HAVING c > 10 AND ev != 'add';
SELECT ev, count() c FROM t GROUP BY ev HAVING c > 10 OR ev != 'add';
SELECT ev, sum(amount) AS amount FROM t GROUP BY ev HAVING amount > 1;
SELECT ev, count() FROM t GROUP BY ev, tenant HAVING tenant = 1;
SELECT ev, arrayMap(x -> x + count(), [1]) FROM t GROUP BY ev;
SELECT ev, count() FROM t WHERE arrayExists(x -> x = tenant, [1, 2]) GROUP BY ev;
SELECT host, count() FROM t GROUP BY host;
SELECT host, sum(amount) FROM t WHERE day = '2025-03-10' GROUP BY host;
SELECT host, sum(amount) FROM t WHERE toDate(ts) = '2025-03-10' GROUP BY host;
SELECT host, sum(amount) FROM t WHERE host LIKE 'a%' GROUP BY host;
SELECT toMonday(day), count() FROM t GROUP BY 1;
SELECT toStartOfWeek(day, 1), count() FROM t GROUP BY 1;
SELECT min(day), max(day), min(tenant) FROM t;
SELECT max(day) FROM t WHERE toMonday(day) < '2025-03-10';
SELECT max(day) FROM t WHERE day < '2025-03-10';
SELECT count() FROM t WHERE day < '2025-03-10';
SELECT count() FROM t WHERE day < '2025-03-10' AND tenant = 1;
SELECT sum(amount) FROM t;
SELECT sum(amount) FROM t WHERE _partition_id = '20250310';
SELECT sum(amount), max(dur) FROM t WHERE toMonday(day) = '2025-03-10';
SELECT attrs['k'], count() FROM t GROUP BY 1;
SELECT tags[1], count() FROM t GROUP BY 1;
SELECT nest.a, count() FROM t GROUP BY 1;
SELECT a, count() FROM t ARRAY JOIN nest.a AS a GROUP BY 1;
SELECT nest.a, count() FROM t ARRAY JOIN nest GROUP BY 1;
SELECT user FROM t ARRAY JOIN nest WHERE nest.a = 1 AND user = 'u7';
SELECT tag FROM t ARRAY JOIN tags AS tag WHERE user = 'u7' AND tag = 't3';
SELECT tags FROM t ARRAY JOIN tags WHERE user = 'u7' AND tags = 't3';
SELECT arrayJoin(tags) tag, count() FROM t WHERE user = 'u7' GROUP BY tag;
SELECT ev FROM t WHERE has(tags, 't3') AND user = 'u7';
SELECT ev FROM t WHERE tags = ['t3'];
SELECT ev FROM t WHERE tags[1] = 't3';
SELECT ev FROM t WHERE arrayExists(x -> x IN ('t3', 't4'), tags);
SELECT ev FROM t WHERE arrayJoin(tags) = 't3';
SELECT ev FROM t WHERE arrayJoin(tags) IN ('t3');
SELECT id FROM t WHERE user = 'u7' AND tenant = 1;
SELECT id FROM t WHERE user IN ('u7', 'u9') AND tenant = 1 AND ts BETWEEN '2025-03-10' AND '2025-03-11';
SELECT id FROM t WHERE (user, ev) = ('u7', 'buy');
SELECT id FROM t WHERE user = 'u7' OR ev = 'nope';
SELECT id FROM t WHERE lower(url) LIKE '%p17%';
SELECT id FROM t WHERE url ILIKE '%p17%';
SELECT id FROM t WHERE lower(url) LIKE lower('%P17%');
SELECT id FROM t WHERE lower(url) LIKE concat('%', 'p17', '%');
SELECT id FROM t WHERE j.x = 17;
SELECT id FROM t WHERE j.x::UInt64 = 17;
SELECT id FROM t WHERE j.y::String = 'a' AND j.x < 17;
SELECT j.y FROM t WHERE user = 'u7';
SELECT id FROM t WHERE amount = 17.5;
SELECT id FROM t WHERE amount BETWEEN 17 AND 18;
SELECT id FROM t WHERE amount IN (17.5, 18);
SELECT id FROM t WHERE amount * 100 > 119000;
SELECT id FROM t WHERE toFloat64(amount) > 1190;
SELECT id FROM t WHERE round(amount) > 1190;
SELECT ts FROM t WHERE user = 'u7' ORDER BY ts DESC LIMIT 10;
SELECT ts FROM t WHERE tenant = 1 AND ev = 'buy' ORDER BY ts DESC LIMIT 10;
SELECT ts FROM t WHERE ev = 'buy' ORDER BY tenant, ts LIMIT 10;
SELECT ts FROM t WHERE ts = '2025-03-10 00:00:00' ORDER BY dur;
SELECT dur FROM t WHERE toDate(ts) = '2025-03-10' ORDER BY dur;
SELECT dur FROM t WHERE day = '2025-03-10' AND dur > 90;
SELECT dur FROM t ORDER BY ts;
SELECT dur FROM t ORDER BY toDate(ts) DESC, dur;
SELECT dur FROM t ORDER BY toStartOfMonth(toDate(ts));
SELECT dur FROM t WHERE ts > fromUnixTimestamp64Milli(1742000000000) AND dur > 90;
SELECT dur FROM t WHERE toUnixTimestamp64Milli(ts) > 1742000000000 AND dur > 90;
SELECT dur FROM t WHERE ts > 1742000000 AND dur > 90;
SELECT dur FROM t WHERE ts > 1742000000.5 AND dur > 90;
SELECT dur FROM t WHERE ts >= toDate('2025-03-15') AND dur > 90;
SELECT dur FROM t WHERE ts >= parseDateTime64BestEffort('2025-03-15T00:00:00.123Z') AND dur > 90;
SELECT dur FROM t WHERE toTimeZone(ts, 'Asia/Tokyo') >= '2025-03-15 00:00:00' AND dur > 90;
SELECT dur FROM t WHERE toDate(ts, 'Asia/Tokyo') = '2025-03-15' AND dur > 90;
SELECT dur FROM t WHERE day >= toDateTime('2025-03-15 10:00:00');
SELECT dur FROM t WHERE toDayOfWeek(day) = 1;
SELECT dur FROM t WHERE toISOWeek(day) = 11;
SELECT dur FROM t WHERE toQuarter(day) = 2;
SELECT dur FROM t WHERE toYearWeek(day) = 202510;
SELECT dur FROM t WHERE toYear(day) = 2025 AND toMonth(day) = 4;
SELECT dur FROM t WHERE toYear(toDate(ts)) = 2024;
SELECT dur FROM t WHERE toYYYYMM(ts) = '202504';
SELECT dur FROM t WHERE tenant = '1' AND id = '7';
WITH 'u7' AS who, (SELECT 5) AS five SELECT ts FROM t WHERE user = who LIMIT five;
WITH ['u7', 'u8'] AS who SELECT ts FROM t WHERE user IN who;
WITH ('u7', 'u8') AS who SELECT ts FROM t WHERE user IN (who);
WITH a AS (SELECT * FROM t WHERE user = 'u7'), b AS (SELECT ev, count() c FROM a GROUP BY ev) SELECT * FROM b WHERE ev = 'buy' ORDER BY c;
WITH a AS (SELECT user AS u, ts AS time FROM t) SELECT a.time FROM a WHERE a.u = 'u7';
WITH a (u, time) AS (SELECT user, ts FROM t) SELECT time FROM a WHERE u = 'u7';
SELECT time FROM (SELECT user, ts FROM t) AS a (u, time) WHERE u = 'u7';
SELECT x.1 FROM (SELECT (user, ts) x FROM t) WHERE x.1 = 'u7';
SELECT m['k'] FROM (SELECT attrs m, user FROM t) WHERE user = 'u7';
SELECT j.x FROM (SELECT * FROM t) WHERE j.x = 17;
SELECT * FROM (SELECT user, argMax(ev, ts) last FROM t GROUP BY user) WHERE user = 'u7' AND last = 'buy';
SELECT * FROM (SELECT DISTINCT user, ev FROM t) WHERE user = 'u7';
SELECT * FROM (SELECT user, ev FROM t LIMIT 100) WHERE user = 'u7';
SELECT user, lagInFrame(ts) OVER (PARTITION BY user ORDER BY ts) FROM t;
SELECT user, count() FROM t WHERE user > 'u9' GROUP BY user WITH TOTALS;
SELECT untuple((user, ts)) FROM t WHERE user = 'u7';
SELECT tuple(*) FROM t WHERE user = 'u7';
SELECT _part, _part_offset, ts FROM t WHERE user = 'u7';
SELECT _block_number FROM t WHERE user = 'u7';
SELECT _row_exists FROM t WHERE user = 'u7';
SELECT _table, _part_index, ts FROM t WHERE user = 'u7';
SELECT ts FROM t WHERE user = 'u7' SETTINGS optimize_move_to_prewhere = 0;
SELECT ts FROM t WHERE user = 'u' || toString(3 + 4) /* c */ -- x;
SELECT ts FROM t WHERE user = x'7537';
SELECT ts FROM t WHERE user = ‘u7’;
SELECT ts FROM t WHERE user = CAST('u7' AS VARCHAR) AND tenant = CAST(1 AS BIGINT) AND ts > CAST('2025-03-10' AS TIMESTAMP);
SELECT ts AT TIME ZONE 'UTC' FROM t WHERE user = 'u7';
SELECT any(ev) RESPECT NULLS, first_value(ev) IGNORE NULLS FROM t WHERE user = 'u7';
SELECT groupConcat(',')(ev), string_agg(ev, ',') FROM t WHERE user = 'u7';
SELECT POSITION('a' IN user), EXTRACT(EPOCH FROM ts) FROM t WHERE user = 'u7';
SELECT count(arrayJoin(tags)) FROM t WHERE user = 'u7';
SELECT arrayJoin(tags) FROM t WHERE user = 'u7';
SELECT arrayJoin(tags) FROM t WHERE user = 'u7' ORDER BY ev;
SELECT arrayJoin(tags) x FROM t WHERE user = 'u7' ORDER BY x;
SELECT arrayJoin(tags) FROM t WHERE user = 'u7' LIMIT 3;
SELECT arrayJoin(tags), rank() OVER (ORDER BY ev) FROM t WHERE user = 'u7';
SELECT DISTINCT arrayJoin(tags) FROM t WHERE user = 'u7';
SELECT count() FROM (SELECT arrayJoin(tags) FROM t);
SELECT count() FROM (SELECT arrayJoin(tags) FROM t WHERE user = 'u7');
SELECT x FROM (SELECT arrayJoin(tags) x, user FROM t) WHERE user = 'u7';
SELECT n.b, count() FROM t ARRAY JOIN nest AS n WHERE user = 'u7' GROUP BY 1;
SELECT ts FROM t WHERE user = 'u7' ORDER BY user, ts;
SELECT ts FROM t WHERE tenant = 1 ORDER BY tenant + 1, user;
