-- How far a filter goes below joins, aggregations and DISTINCT, and what an AND is folded to on the way.
CREATE TABLE t (id UInt32, shop UInt8, price Decimal(9, 2), v UInt32, PROJECTION p (SELECT * ORDER BY shop + 1))
ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 64;
INSERT INTO t SELECT number, number % 10, number % 50, number % 7 FROM numbers(6400);
CREATE TABLE u (k UInt32, w UInt32) ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 64;
INSERT INTO u SELECT number, number % 10 FROM numbers(640);

SELECT v FROM t GROUP BY v HAVING v > 5 AND v < 3;
SELECT count() FROM t HAVING 0;
SELECT v FROM (SELECT v FROM t GROUP BY v) WHERE 0;
SELECT v FROM (SELECT DISTINCT v FROM t) WHERE v > 5 AND v < 3;
SELECT v FROM (SELECT v FROM t UNION DISTINCT SELECT w FROM u) WHERE v > 5 AND v < 3;
SELECT v FROM (SELECT v FROM t UNION ALL SELECT w FROM u) WHERE v > 5 AND v < 3;

SELECT v FROM u JOIN t ON k = id AND k IN (1, 500);
SELECT v FROM u JOIN t ON k = id AND k < 500;
SELECT v FROM u LEFT JOIN t ON k = id AND ifNull(k = 5, 0) WHERE v = 5;
SELECT v FROM u JOIN t ON k = id WHERE k IN (1, 500);
SELECT v FROM u JOIN t ON k = id WHERE k < 100 OR id > 6000;
SELECT v FROM u JOIN t ON k = id WHERE k < 100 OR (id > 6000 AND v = 1);
SELECT v FROM u SEMI LEFT JOIN t ON k = id WHERE id < 100;
SELECT v FROM u JOIN t ON k = id AND 0 /* inexact */;
SELECT v FROM u JOIN t ON k = id AND ((id < 100 AND w = 1) OR id > 6000) WHERE id > 50 /* inexact */;
SELECT v FROM u LEFT JOIN t ON k = v WHERE v = 3 AND ((id < 100 AND w = 1) OR id > 6000) /* inexact */;

SELECT v FROM t WHERE shop <= 0 AND v > 3;
SELECT v FROM t WHERE shop >= 255 AND v > 3;
SELECT v FROM t WHERE shop <= 0.5 AND v > 3;
SELECT v FROM t WHERE price < 7 AND v > 5 AND v < 3;
SELECT v FROM t WHERE price < '7' AND v > 5 AND v < 3;
SELECT v FROM t WHERE if(1 = 2, 1, if(1 = 2, 1, id < 100));
SELECT v FROM t WHERE if(1 = 2, 1, v > 0 AND if(1 = 2, 1, id < 100));
SELECT v FROM t WHERE id = v AND v BETWEEN 1 AND 3;
SELECT v FROM u JOIN t ON k = id AND k BETWEEN 1 AND 300;
