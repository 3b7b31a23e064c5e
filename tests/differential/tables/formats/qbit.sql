-- A QBit prints as an array of its elements, not as its bit planes: of each type, with a stride, and inside others.
CREATE TABLE t
(
    k UInt32,
    v QBit(Float32, 10),
    half QBit(BFloat16, 3),
    strided QBit(Int8, 16, 8),
    list Array(QBit(Int8, 2)),
    y Dynamic(max_types = 1)
)
ENGINE = MergeTree ORDER BY k;
INSERT INTO t SELECT number * 2, arrayMap(i -> i / 3 - number, range(10)), [1.5, nan, number], arrayMap(i -> i * 7 - number, range(16)),
    [[1, 2]::QBit(Int8, 2)], [number, -1]::QBit(Int8, 2) FROM numbers(20);
INSERT INTO t SELECT number * 3, range(10), [0, 0, 0], range(16), [], range(16)::QBit(Int8, 16, 8) FROM numbers(10);
SELECT v.1, strided.9, dynamicType(y) FROM t ORDER BY k, v.1;
