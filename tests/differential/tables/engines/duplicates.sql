-- Identical rows within a key, not next to one another.
CREATE TABLE t (k UInt16, s LowCardinality(String), n Nullable(UInt8), a Array(UInt8)) ENGINE = MergeTree ORDER BY k;
INSERT INTO t SELECT intHash32(number) % 3000, toString(number % 3), nullIf(number % 4, 0), range(number % 2) FROM numbers(40000);
INSERT INTO t SELECT intHash32(number) % 3000, toString(number % 5), nullIf(number % 4, 0), range(number % 2) FROM numbers(30000);
