-- Rewrites that depend on types, and keys and aggregates that are spelt alike but do not match.
CREATE TABLE t (v UInt32, a Array(UInt32), k Nullable(UInt32), i Int8, signed Map(Int16, UInt32), unsigned Map(UInt8, UInt32),
    PROJECTION lambda_value (SELECT sum(arraySum(x -> x + 1, a)) GROUP BY v % 3), PROJECTION lambda_key (SELECT count() GROUP BY arrayMap(x -> x % 2, a)),
    PROJECTION capturing (SELECT sum(arraySum(x -> x + v, a)) GROUP BY arrayExists(x -> x = v, a)),
    PROJECTION by_signed (SELECT count() GROUP BY signed[1], signed[-1]), PROJECTION by_unsigned (SELECT count() GROUP BY unsigned[1]),
    PROJECTION as_written (SELECT sum(k + 1), sum(if(v > 5, 0, k)), sum(if(k > 5, v, 0)) GROUP BY v % 2),
    PROJECTION addresses (SELECT count() GROUP BY IPv4NumToString(v), arrayReverse(a)), PROJECTION by_i (SELECT v, i ORDER BY i))
ENGINE = MergeTree ORDER BY v SETTINGS index_granularity = 16;
INSERT INTO t SELECT number, [number], number, number, map(1, number % 3), map(1, number % 3) FROM numbers(1000);
SELECT sum(arraySum(x -> x + 1, a)) FROM t;
SELECT count() FROM t GROUP BY arrayMap(x -> x % 2, a);
SELECT sum(arraySum(x -> x + v, a)) FROM t GROUP BY arrayExists(x -> x = v, a);
SELECT count() FROM t GROUP BY signed[1];
SELECT count() FROM t GROUP BY signed[-1];
SELECT count() FROM t GROUP BY unsigned[1];
SELECT sum(k + 1) FROM t;
SELECT sum(if(v > 5, 0, k)) FROM t;
SELECT sum(if(k > 5, v, 0)) FROM t;
SELECT count() FROM t GROUP BY IPv4NumToString(v);
SELECT count() FROM t GROUP BY arrayReverse(a);
SELECT v FROM t WHERE -i > 100;
SELECT v FROM t WHERE -i < -100;
SELECT v FROM t WHERE toIPv4(v) = '0.0.1.1';
