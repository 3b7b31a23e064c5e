-- Listed columns, NULLs, floats, a state, and a map with two keys.
CREATE TABLE t (k UInt32, n Nullable(Int8), f Float32, big Int256, unlisted UInt32, top SimpleAggregateFunction(max, UInt32),
    statsMap Nested(id UInt8, kindType String, n Int16))
ENGINE = SummingMergeTree((n, f, big, top)) ORDER BY k;
SET optimize_on_insert = 0;
INSERT INTO t SELECT intHash32(number) % 40000, if(number % 3 = 0, NULL, number % 100), number / 7, toInt256(number) - 30000, number, number, [toUInt8(number % 3), 1], ['b', 'a'], [toInt16(number % 3) - 1, 0] FROM numbers(0,40000);
INSERT INTO t SELECT intHash32(number) % 40000, if(number % 3 = 0, NULL, number % 100), number / 7, toInt256(number) - 30000, number, number, [toUInt8(number % 3), 1], ['b', 'a'], [toInt16(number % 3) - 1, 0] FROM numbers(40000,30000);
INSERT INTO t SELECT intHash32(number) % 40000, if(number % 3 = 0, NULL, number % 100), number / 7, toInt256(number) - 30000, number, number, [toUInt8(number % 3), 1], ['b', 'a'], [toInt16(number % 3) - 1, 0] FROM numbers(70000,10);
