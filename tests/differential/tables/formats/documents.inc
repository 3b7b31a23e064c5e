-- JSON, Dynamic and Variant. Whoever includes this goes on with the table's settings, and fills it from `source`.
CREATE VIEW source AS SELECT
    h % 999,
    concat('{"id":', n, ',"a":{"tags":["t', n % 3, '"]},"p', intDiv(n, 200), '":', ['1', '"x"', '[1.5,null]', 'true', '"2026-01-02"'][n % 5 + 1],
        ',"deep":[{"u":', n % 7, ',"w', n % 3, '":[{"z":"', n, '"}]}],"rare', n % 256, '":"r"}'),
    if(n % 400 < 150, [], arrayMap(i -> concat('{"q', (n + i) % 4, '":', i, '}'), range(n % 3))),
    [n::Dynamic, NULL, toString(n)::Dynamic, toDecimal64(n, 2)::Dynamic, map('a', [n])::Dynamic, toDateTime64(n, 3, 'Asia/Tokyo')::Dynamic,
        (n, 'b')::Tuple(x UInt8, `y z` Enum8('b' = -1))::Dynamic, (n, 1)::Point::Dynamic][(n % 3 + intDiv(n, 150)) % 8 + 1],
    ([toDate(n)::Variant(Date, LowCardinality(String), Tuple(a String, b Nullable(Int8))), NULL, toLowCardinality('s'),
        ('a', n % 9)::Tuple(a String, b Nullable(Int8))][intDiv(n, 90) % 4 + 1], map('n', n::Dynamic, 's', 'x'::Dynamic))
FROM (SELECT number AS n, intHash64(number) AS h FROM numbers({first:UInt64}, {rows:UInt64}));
SELECT k, j.id, j.a.tags, j.p0, j.p3, j.rare7, j.deep FROM t ORDER BY j.id;
SELECT j.p1.:Int64, j.p4.:String, j.deep[].u, j.^a, list.q1 FROM t WHERE k BETWEEN 300 AND 400 ORDER BY j.id;
SELECT y.UInt64, y.String, y.Point, dynamicType(y), pair.v.Date, pair.m.values FROM t ORDER BY j.id;
CREATE TABLE t
(
    k UInt32,
    j JSON(max_dynamic_paths = 3, max_dynamic_types = 2, id UInt32, a.tags Array(LowCardinality(String))),
    list Array(JSON(max_dynamic_paths = 1)),
    y Dynamic(max_types = 3),
    pair Tuple(v Variant(Date, LowCardinality(String), Tuple(a String, b Nullable(Int8))), m Map(String, Dynamic))
)
ENGINE = MergeTree ORDER BY k
