-- The first rows hold edge values, and the rest random ones.
CREATE DATABASE d;
CREATE TABLE d.t ENGINE = MergeTree ORDER BY k AS
WITH
    cityHash64(number, $seed) AS r,
    cityHash64(r) AS r2,
    if(number < 12, [0, 1, 2, 127, 128, 255, 32768, 65535, 2147483648, 4294967295, 9223372036854775808, 18446744073709551615][number + 1], bitShiftRight(r, r2 % 64)) AS bits,
    -- Around changes of the clocks in Berlin, Sao Paulo and Lord Howe, and the ends of years and months.
    if(number < 96, [1711846800, 1729990800, 1541300400, 1550368800, 1712415600, 1704067200, 1709164800, 1609459200][number % 8 + 1] + (intDiv(number, 8) - 6) * 1500, 40000000 + r % 4000000000) AS time
SELECT
    toUInt32(number) AS k,
    toUInt8(bits) AS u8, toUInt16(bits) AS u16, toUInt32(bits) AS u32, toUInt64(bits) AS u64,
    toInt8(bits) AS i8, toInt16(bits) AS i16, toInt32(bits) AS i32, toInt64(if(number % 2 AND number > 12, -bits, bits)) AS i64,
    toUInt128(bits) * r AS u128, toInt128(i64) * r AS i128, toInt256(i128) * r2 AS i256, toUInt256(u128) * u128 AS u256,
    toInt8(r2 % 21) - 10 AS small, toUInt8(r % 7) AS few, toUInt8(r2 % 200 + 1) AS p8, toUInt32(r2 % 100000 + 1) AS p32,
    toInt32(if(r % 2, p32 + 1, -p32 - 1)) AS n32, toBool(r % 2) AS flag,
    (toInt64(r % 2000001) - 1000000) / [1, 2, 8, 10, 1000, 7][number % 6 + 1] AS f64, toFloat32(f64) AS f32,
    if(number < 8, [nan, inf, -inf, -0., 1e300, 5e-324, 1e21, 1e-7][number + 1], reinterpretAsFloat64(r)) AS odd,
    toDecimal32(small, 2) / 8 AS dec32, toDecimal64(n32, 4) / 7 AS dec64, toDecimal128(i64, 10) / 3 AS dec128, toDecimal256(i128, 20) / 7 AS dec256,
    toDateTime(time) AS ts, toDateTime(time, 'Europe/Berlin') AS berlin, toDateTime(time, 'America/Sao_Paulo') AS paulo,
    toDateTime(time, 'Asia/Kathmandu') AS nepal, toDateTime(time, 'Australia/Lord_Howe') AS howe,
    fromUnixTimestamp64Milli(toInt64(time * 1000 + r2 % 1000)) AS ms,
    fromUnixTimestamp64Nano(toInt64(time * 1000000000 + r2 % 1000000000), 'America/New_York') AS ns,
    fromUnixTimestamp64Milli(toInt64(r % 12000000000000) - 2100000000000, 'Europe/London') AS far,
    toDate(ts) AS date, toDate32(far) AS date32, toDate(r % 400) AS early,
    ['', 'a', 'Hello, World', '  padded  ', 'a,b,,c,', 'héllo wörld ✓', 'it''s "q" \\ \t\n', 'aaa', '%_', 'foo.bar baz_qux-1', 'b'][number % 11 + 1] AS s,
    ['a', '', 'o', 'World', 'aa', ',', 'l'][number % 7 + 1] AS needle,
    substring(repeat(hex(r), 20), 1, number) AS long,
    toFixedString(['ab', '', 'abcd', 'a'][number % 4 + 1], 4) AS fixed,
    ['0', '1', '-1', '+7', '255', '256', '-129', '1.5', '-.5', '1e3', '', ' 1', '1 ', 'abc', '007', '4294967296', '18446744073709551616', 'nan', 'inf', '12.3456789', '-', '1.', '0x10', '-0', '1e'][number % 25 + 1] AS numeral,
    ['2024-03-31 02:30:00', '2024-10-27T02:30:00', '2020-02-29', '1999-12-31 23:59:59.987654', '', 'never'][number % 6 + 1] AS when_text,
    ['2020-01-01T10:00:00Z', '2020-06-01 10:00:00.5+02:00', '1700000000', '20200102', '2020/01/02 03:04', '2020-01-01 10:00:00 UTC', '20200102030405', '2020-1-2'][number % 8 + 1] AS iso_text,
    ['https://www.example.com/a/b.html?x=1&yy=2&y=%41+b#frag', 'http://user@host.org:8080', '//cdn.net/p#f?x=3', 'example.co.uk/path?', '/only/path?y=', '', 'mailto:me@x.io', 'http://localhost/a', 'ftp://1.2.3.4/%zz%4', 'android-app://com.google.android.gm/', 'http://a:b@www.c.de./x', 'www.a b.com', 'a:b', 'http://x.y?u=http://z/'][number % 14 + 1] AS url,
    ['{"a":1,"b":"x\\n\\u00e9/\\ud83d\\ude00","c":[1,2.50,"3",null,true],"d":{"e":-7,"f":{}},"a":2}', '{"a": "12", "b": null, "c": [], "d": 1e3}', '{"a":-1.5,"b":true,"c":{"k":"v"},"d":18446744073709551615}', '[1, "two", [3]]', '', '{"a":1', '"text"', '{"a":300,"b":"1.5","c":"true","d":false} ', '{"a":01}', '{"a":"-3","b":0,"c":" 4","d":""}'][number % 10 + 1] AS json,
    ['1.2.3.4', '::1', '255.255.255.255', '2001:db8::ff00:42:8329', '', '256.1.1.1', '::ffff:10.0.0.1', '01.2.3.4', '1.2.3'][number % 9 + 1] AS address,
    toIPv4(u32) AS ip4, CAST(toFixedString(reinterpretAsFixedString(u128), 16), 'IPv6') AS ip6, reinterpretAsUUID(u128) AS uuid,
    CAST(['low', 'high', 'mid'][number % 3 + 1], 'Enum8(\'low\' = -1, \'mid\' = 5, \'high\' = 100)') AS level,
    toLowCardinality(s) AS lc, toLowCardinality(if(number % 4 = 0, NULL, s)) AS lcn,
    if(number % 3 = 0, NULL, small) AS maybe, if(number % 5 = 0, NULL, s) AS maybe_s, if(number % 4 = 1, NULL, ts) AS maybe_ts,
    arrayMap(i -> toInt32(cityHash64(r, i) % 9) - 3, range(number % 6)) AS ints,
    arrayMap(i -> i / 4, ints) AS floats, arrayMap(i -> nullIf(i, 1), ints) AS gaps, arrayMap(i -> range(abs(i) % 3), ints) AS nested,
    arrayMap(i -> ['a', 'b', '', 'o'][abs(i) % 4 + 1], ints) AS words,
    CAST(mapFromArrays(words, arrayMap(i -> toString(i), ints)), 'Map(LowCardinality(String), String)') AS tags,
    mapFromArrays(ints, floats) AS weights,
    CAST((small, maybe_s), 'Tuple(a Int16, b Nullable(String))') AS pair,
    CAST(multiIf(number % 3 = 0, CAST(small, 'Dynamic'), number % 3 = 1, CAST(words, 'Dynamic'), NULL), 'Dynamic') AS anything,
    CAST(concat('{"id":', toString(few), if(number % 2, ',"x":{"y":"v"}}', ',"n":5}')), 'JSON(id UInt8)') AS object
FROM numbers(200);
