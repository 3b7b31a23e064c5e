-- A set index judges a NULL by the value that is stored under it.
CREATE TABLE t (z UInt32, n Nullable(Int32), q Nullable(Int32),
    INDEX i n TYPE set(0) GRANULARITY 1,
    INDEX j q TYPE set(0) GRANULARITY 1)
ENGINE = MergeTree ORDER BY z SETTINGS index_granularity = 4;
INSERT INTO t SELECT * FROM values($$z UInt32, n Nullable(Int32), q Nullable(Int32)$$, (1,NULL,NULL),(2,NULL,NULL),(3,NULL,NULL),(4,NULL,NULL),(5,1,1),(6,1,1),(7,1,1),(8,1,1),(9,2,2),(10,NULL,NULL),(11,2,2),(12,2,2));
INSERT INTO t SELECT number, if(number % 2 = 0, NULL, toInt32(number + 100)), NULL FROM numbers(40);

SELECT z FROM t WHERE n = 0;
SELECT z FROM t WHERE n != 0;
SELECT z FROM t WHERE n = 104;
SELECT z FROM t WHERE n < 1;
SELECT z FROM t WHERE NOT (n < 1);
SELECT z FROM t WHERE n IN (0, 104);
SELECT z FROM t WHERE n NOT IN (0, 1);
SELECT z FROM t WHERE q != 0;
SELECT z FROM t WHERE q != 1;
SELECT z FROM t WHERE q = 0 OR q = 7;
SELECT z FROM t WHERE q % 5 = 0;
SELECT z FROM t WHERE NOT q;
SELECT z FROM t WHERE q + 1;
SELECT z FROM t WHERE q IS NULL;
SELECT z FROM t WHERE ifNull(q, 5) = 0;
