-- Every family of aggregate states, built from rows as a projection is rebuilt.
CREATE TABLE t
(
    k UInt64,
    g UInt8,
    i Int16,
    u UInt64,
    f Float32,
    d Decimal(18, 2),
    s String,
    maybe Nullable(UInt16),
    tags Array(String),
    counts Array(UInt8),
    m Map(String, UInt16),
    odd UInt8,
    PROJECTION states (SELECT
    g, count(maybe), sum(d), sumWithOverflow(i), sumKahan(f), sumCount(maybe), avg(maybe), avgWeighted(i, odd), min(f), max(s),
    any(tags), anyLast(maybe), any_respect_nulls(maybe), argMin(s, u), argMax(i, maybe), groupBitAnd(u), groupBitXor(i),
    varSamp(i), stddevPop(f), covarPop(i, odd), varPopStable(u), uniq(s), uniq(i, u), uniqExact(u), uniqExact(tags),
    uniqUpTo(9)(maybe), uniqHLL12(u), uniqCombined(12)(s), uniqCombined64(u), groupArray(5)(d), groupArrayLast(3)(s),
    groupUniqArray(maybe), groupUniqArray(i), groupUniqArray(s), groupBitmap(u), groupBitmap(i), sumMap(tags, counts),
    minMap(tags, counts), maxMap(m), quantiles(0.1, 0.9)(maybe), quantile(f), quantileExact(d), quantileExactWeighted(i, odd),
    quantileTiming(u), quantileTimingWeighted(i, odd), quantileTDigest(f), quantileBFloat16(u), sumIf(maybe, odd),
    uniqIf(maybe, odd), uniqArray(tags), sumForEach(counts), maxOrNull(s), sumDistinct(i), quantilesDD(0.01, 0.1, 0.5, 0.9)(f)
    GROUP BY g)
)
ENGINE = ReplacingMergeTree ORDER BY (k, u) SETTINGS deduplicate_merge_projection_mode = 'rebuild';
CREATE VIEW source AS SELECT * FROM (SELECT h % 999 AS k, toUInt8(log2(h % 9973 + 1)) AS g,
        toInt16(h) AS i,
        toUInt64(h % 100000) AS u,
        toFloat32(toInt16(h) / 8) AS f,
        toDecimal64(h % 5000, 2) AS d,
        toString(h % 3000) AS s,
        toUInt16(nullIf(h % 7, 0)) AS maybe,
        [toString(h % 9), 'x'] AS tags,
        [toUInt8(h), 1] AS counts,
        map(toString(h % 5), toUInt16(h)) AS m,
        toUInt8(n % 2) AS odd
    FROM (SELECT number AS n, intHash64(number) AS h FROM numbers({first:UInt64}, {rows:UInt64})));
INSERT INTO t SELECT * FROM source(first = 0, rows = 5000);
INSERT INTO t SELECT * FROM source(first = 4000, rows = 3000);
DROP VIEW source;
