-- Fused quantiles, indexHint, tests for NULL that cannot hold, and sorted subqueries.
CREATE TABLE t (id UInt32, k UInt16, g LowCardinality(String), s String, ns Nullable(String), fs FixedString(4), ln LowCardinality(Nullable(String)), v Int32, w UInt32, f Float64, arr Array(UInt8),
    INDEX st g TYPE set(10) GRANULARITY 1,
    PROJECTION by_s (SELECT s, v ORDER BY s),
    PROJECTION by_w (SELECT w, v, f, k ORDER BY w),
    PROJECTION q (SELECT g, quantile(0.5)(f), quantile(0.9)(f), quantiles(0.5, 0.9)(v), quantileTiming(0.5)(w), quantilesTDigest(0.5, 0.9)(w), groupArray(v), sum(v), sum(f), count() GROUP BY g)
) ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 32;
INSERT INTO t SELECT number, intHash32(number) % 20, ['x','y','z'][1 + number % 3], concat('s', toString(intHash32(number) % 900)), 'a', 'b', 'c', intDiv(number, 100), intHash32(number + 1) % 1000, number / 3, [1] FROM numbers(6000);
SELECT g, quantile(0.5)(f), quantile(0.9)(f) FROM t GROUP BY g;
SELECT g, quantile(0.5)(f) FROM t GROUP BY g;
SELECT g, quantiles(0.5, 0.9)(f) FROM t GROUP BY g;
SELECT g, quantile(0.5)(v) FROM t GROUP BY g;
SELECT g, quantile(0.5)(v), quantile(0.7)(v) FROM t GROUP BY g;
SELECT g, quantileTiming(0.5)(w), quantileTiming(0.7)(w) FROM t GROUP BY g;
SELECT g, quantileTDigest(0.5)(w) FROM t GROUP BY g;
SELECT v FROM t WHERE indexHint(s = 's10');
SELECT v FROM t WHERE indexHint(s = 's10') AND v > 3;
SELECT v FROM t WHERE indexHint(s = 's10') AND s > 's';
SELECT v FROM t WHERE indexHint(k = 3);
SELECT v FROM t WHERE indexHint(id = 3) AND w = 5;
SELECT g, count() FROM t WHERE indexHint(k = 3) GROUP BY g;
SELECT g, count() FROM t WHERE indexHint(g = 'x') GROUP BY g;
SELECT v FROM t WHERE s LIKE 's10%' OR s LIKE 's20%' OR s LIKE 's30%' OR s LIKE 's40%' OR s LIKE 's50%' OR s LIKE 's60%' OR s LIKE 's70%' OR s LIKE 's80%' OR s LIKE 's11%' OR s LIKE 's12%';
SELECT v FROM t WHERE g IS NOT NULL AND w = 5;
SELECT v FROM t WHERE id + 1 IS NOT NULL AND w = 5;
SELECT v FROM t WHERE arr IS NOT NULL AND w = 5;
SELECT v FROM t WHERE id IS NULL OR w = 5;
SELECT v FROM t WHERE NOT (id IS NULL) AND w = 5;
SELECT v FROM t WHERE w IS NOT NULL;
SELECT v FROM t WHERE id IS NOT NULL ORDER BY w;
SELECT count() FROM t WHERE id IS NOT NULL;
SELECT count() FROM t WHERE id IS NULL;
SELECT g, count() FROM t WHERE id IS NOT NULL GROUP BY g;
SELECT g, count() FROM t WHERE g IS NOT NULL GROUP BY g;
SELECT id IS NULL FROM t WHERE w = 5;
SELECT ignore(id) FROM t WHERE w = 5;
SELECT toTypeName(id) FROM t WHERE w = 5;
SELECT v FROM t WHERE NOT ignore(id) AND w = 5;
SELECT v FROM t WHERE id IN () OR w = 5;
SELECT v FROM t WHERE materialize(w) = 5;
SELECT v FROM t WHERE materialize(w) IN (5, 6);
SELECT v FROM t WHERE (w != 5) IN (0);
SELECT v FROM t WHERE (w = 5) IN (1, 2);
SELECT v FROM t WHERE (w = 5) NOT IN (0);
SELECT v FROM t WHERE w::UInt32 = 5;
SELECT v FROM t WHERE s::String = 's10';
SELECT v FROM t WHERE toString(s) = 's10';
SELECT v FROM t WHERE s::Nullable(String) = 's10';
SELECT g, groupArray(v) FROM (SELECT * FROM t ORDER BY w) GROUP BY g;
SELECT g, sum(v) FROM (SELECT * FROM t ORDER BY w) GROUP BY g;
SELECT g, sum(f) FROM (SELECT * FROM t ORDER BY w) GROUP BY g;
SELECT g FROM (SELECT * FROM t ORDER BY w) GROUP BY g;
SELECT DISTINCT g FROM (SELECT * FROM t ORDER BY w);
SELECT DISTINCT v FROM (SELECT * FROM t ORDER BY w) ORDER BY v;
SELECT v FROM (SELECT * FROM t ORDER BY w) ORDER BY v;
SELECT v FROM (SELECT * FROM t ORDER BY id) WHERE w = 5 ORDER BY v;
SELECT sum(v) FROM (SELECT * FROM t ORDER BY id) WHERE w = 5;
SELECT groupArray(v) FROM (SELECT * FROM t ORDER BY id) WHERE w = 5;
SELECT groupArray(v) FROM (SELECT * FROM t ORDER BY f) WHERE w = 5;
SELECT v, row_number() OVER () FROM (SELECT * FROM t ORDER BY w);
SELECT v, row_number() OVER (ORDER BY v) FROM (SELECT * FROM t ORDER BY w);
SELECT v FROM (SELECT * FROM t ORDER BY w) ORDER BY v LIMIT 3;
SELECT v FROM (SELECT * FROM t ORDER BY w) LIMIT 1 BY v;
