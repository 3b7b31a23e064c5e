-- What keys and Bloom filters make of sets, of constants of another type, and of JSON paths.
CREATE TABLE t
(
    k UInt32, w UInt32, n Nullable(UInt32), code String, s String, v UInt32, xs Array(UInt32), doc JSON,
    INDEX of_xs xs TYPE bloom_filter GRANULARITY 1,
    INDEX of_v v TYPE bloom_filter GRANULARITY 1,
    INDEX of_s s TYPE tokenbf_v1(256, 2, 0) GRANULARITY 1,
    INDEX paths JSONAllPaths(doc) TYPE bloom_filter GRANULARITY 1,
    PROJECTION by_pair (SELECT k, w, s ORDER BY code, (w, k))
)
ENGINE = MergeTree PARTITION BY code ORDER BY (k, n) SETTINGS index_granularity = 4, allow_nullable_key = 1;
INSERT INTO t SELECT intDiv(number, 10), number % 10, number, ['X', 'Y'][1 + intDiv(number, 40)], toString(number), number,
    [number], format('{{"p{0}":1,"o":{{"q{0}":"v"}}}}', intDiv(number, 8)) FROM numbers(80);

SELECT v FROM t WHERE lower(code) IN ('x', 'z');
SELECT v FROM t WHERE lower(code) NOT IN ('x');
SELECT v FROM t WHERE lower(code) = 'x';
SELECT v FROM t WHERE toString(code) IN ('X');
SELECT v FROM t WHERE tuple(code) IN (tuple('X'));
SELECT v FROM t WHERE tuple(s) IN (tuple('1'));
SELECT v FROM t WHERE (k, n) IN ((1, 11), (5, NULL));
SELECT s FROM t WHERE (w, k) IN ((1, 1), (5, 5));
SELECT s FROM t WHERE w = 1;
SELECT s FROM t WHERE (w, k) = (1, 1);
SELECT s FROM t WHERE (w, k) > (8, 1);
SELECT s FROM t WHERE (w, (v, w)) IN ((1, (1, 1)), (5, (55, 5)));
SELECT v FROM t WHERE hasAny(xs, [toDecimal32(1, 2)]);
SELECT v FROM t WHERE hasAll(xs, [1.0]);
SELECT v FROM t WHERE indexOf(xs, -1) > 0;
SELECT v FROM t WHERE doc.p1::UInt8 = 1;
SELECT v FROM t WHERE doc.p1::UInt8 = 0;
SELECT v FROM t WHERE doc.p1.:Int64 = 0;
SELECT v FROM t WHERE doc.p1.:Int64 IN (0, 2);
SELECT v FROM t WHERE doc.p1::Int64 IN (0, 2);
SELECT v FROM t WHERE doc.p1 IS NOT NULL;
SELECT v FROM t WHERE doc.o.q1::String = 'v';
