-- Elements of maps and tuples, which a query reads as subcolumns that no key matches.
CREATE TABLE t (z UInt32, m Map(String, String), k Map(String, String), o Map(String,String), p Map(String, UInt32), tup Tuple(x UInt32, y String), u UInt32, v UInt32, s String,
    INDEX im m['a'] TYPE bloom_filter GRANULARITY 1,
    INDEX ik mapKeys(k) TYPE bloom_filter GRANULARITY 1,
    INDEX ip p['a'] TYPE minmax GRANULARITY 1,
    INDEX it tup.1 TYPE minmax GRANULARITY 1,
    PROJECTION gm (SELECT m['a'], count() GROUP BY m['a']),
    PROJECTION gk (SELECT k['a'], count() GROUP BY k['a']),
    PROJECTION go (SELECT o['a'], count() GROUP BY o['a']),
    PROJECTION gkk (SELECT mapKeys(k), count() GROUP BY mapKeys(k)),
    PROJECTION gc (SELECT s, count(u) GROUP BY s),
    PROJECTION ov (SELECT v ORDER BY v),
    PROJECTION gs (SELECT z % 2, sum(p['a']) GROUP BY z % 2))
ENGINE = MergeTree ORDER BY (o['a'], z) SETTINGS index_granularity = 32;
INSERT INTO t SELECT number, map('a', toString(intDiv(number, 100))), map(toString(intDiv(number, 100)), 'x'), map('a', toString(intDiv(number, 1000))), map('a', number), (number, ''), number, intHash32(number), toString(number % 5) FROM numbers(3200);

SELECT z FROM t WHERE m['a'] = '3';
SELECT m FROM t WHERE m['a'] = '3';
SELECT z FROM t WHERE m['a'] = '3' SETTINGS optimize_functions_to_subcolumns = 0;
SELECT z FROM t WHERE k['7'] = 'x';
SELECT z FROM t WHERE p['a'] < 100;
SELECT z FROM t WHERE tup.1 < 100;
SELECT z FROM t WHERE tup.x < 100;
SELECT z FROM t WHERE o['a'] = '1';
SELECT m['a'], count() FROM t GROUP BY 1;
SELECT k['a'], count() FROM t GROUP BY 1;
SELECT mapKeys(k), count() FROM t GROUP BY 1;
SELECT z % 2, sum(p['a']) FROM t GROUP BY 1;
SELECT s, count(u) FROM t GROUP BY s;
SELECT s, count() FROM t GROUP BY s;
SELECT s, count(v) FROM t GROUP BY s;
SELECT v FROM t ORDER BY -v;
SELECT count() FROM t WHERE o['a'] = '1' AND -z < -1200;
