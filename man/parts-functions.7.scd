parts-functions(7)

# NAME

parts-functions - the SQL functions that parts computes

# DESCRIPTION

*parts* computes sorting and partition keys, defaults, TTL, skip indexes,
projections and the constants of a query by itself. Result types and values are
those of ClickHouse 26.7 with default settings, and the usual aliases work.

A function that is not listed here, or one given arguments for which the exact
result is not known, is refused by name with exit 4. That stops only an operation
that needs its values. *parts-explain-projection*(1) goes on, and marks its
answer as inexact where the function could change it.

now() and today() follow *--now* in the commands that take it.

# FUNCTIONS

## Numbers

plus, minus, multiply, divide, intDiv, modulo, moduloLegacy, bitAnd, bitOr,
bitXor, bitShiftLeft, bitShiftRight, bitNot, negate, abs, positiveModulo,
intDivOrZero, moduloOrZero, bitTest, sign, round, roundBankers, floor, ceil,
trunc, roundToExp2, roundDown, roundDuration, clamp, isNaN, isFinite,
isInfinite, ifNotFinite, mortonEncode, bitCount, bitHammingDistance.

## Mathematics

sqrt, cbrt, pow, exp, exp2, log, log2, log10, log1p, sin, cos, atan2, hypot,
sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, tgamma, sigmoid, degrees,
radians, pi, e.

Other releases of ClickHouse use other math libraries, which can differ in the
last bit. pow works where its result is a whole number below 2^53. tan, asin,
acos, atan, exp10 and lgamma are refused: ClickHouse approximates them in a way
that is not reproduced here.

## Comparison and choice

less, equals, lessOrEquals, greater, greaterOrEquals, notEquals,
isNotDistinctFrom, isDistinctFrom, in, notIn, least, greatest, and, or, xor,
not, if, multiIf, caseWithExpression, transform, coalesce, ifNull, nullIf,
isNull, isNotNull, isZeroOrNull, assumeNotNull, materialize, identity,
indexHint, ignore, toTypeName.

The right side of IN is a constant. Branches without a common type, which a
recent server joins in a Variant, are refused.

## Conversion

CAST, accurateCast, accurateCastOrNull, toString, toFixedString, toBool,
toUnixTimestamp, toNullable, toLowCardinality, defaultValueOfTypeName,
toUInt8, toUInt16, toUInt32, toUInt64, toUInt128, toUInt256, toInt8, toInt16,
toInt32, toInt64, toInt128, toInt256, toFloat32, toFloat64, toDate, toDate32,
toUUID, toIPv4, toIPv6, reinterpretAsUInt8, reinterpretAsUInt16,
reinterpretAsUInt32, reinterpretAsUInt64, reinterpretAsUInt128,
reinterpretAsUInt256, reinterpretAsInt8, reinterpretAsInt16,
reinterpretAsInt32, reinterpretAsInt64, reinterpretAsInt128,
reinterpretAsInt256, reinterpretAsFloat32, reinterpretAsFloat64,
reinterpretAsUUID, reinterpretAsString, toDateTime, toDateTime64,
parseDateTimeBestEffort, parseDateTime32BestEffort, parseDateTime64BestEffort,
parseDateTimeBestEffortUS, parseDateTime64BestEffortUS,
toDecimal32, toDecimal64, toDecimal128, toDecimal256.

The functions that read text also exist with the endings OrZero and OrNull, and
those for numbers of up to 64 bits with OrDefault. A time is read in ISO 8601
order or as a Unix time; other spellings that ClickHouse would guess at are
refused. So is text other than '{}' as the JSON type.

## Dates and times

toYear, toQuarter, toMonth, toDayOfYear, toDayOfMonth, toDayOfWeek, toHour,
toMinute, toSecond, toMillisecond, toISOYear, toISOWeek, toWeek, toYearWeek,
toYYYYMM, toYYYYMMDD, toYYYYMMDDhhmmss, toRelativeYearNum,
toRelativeQuarterNum, toRelativeMonthNum, toRelativeWeekNum, toRelativeDayNum,
toStartOfYear, toStartOfISOYear, toStartOfQuarter, toStartOfMonth,
toLastDayOfMonth, toMonday, toStartOfWeek, toLastDayOfWeek, toStartOfDay,
toStartOfHour, toStartOfFifteenMinutes, toStartOfTenMinutes,
toStartOfFiveMinutes, toStartOfMinute, timeSlot, toStartOfSecond,
toStartOfMillisecond, toStartOfMicrosecond, toStartOfNanosecond,
toStartOfInterval, dateTrunc, toRelativeHourNum, toRelativeMinuteNum,
toRelativeSecondNum, now, now64, today, yesterday, dateDiff, timeDiff,
addDate, subDate, toTimezone, addNanoseconds, subtractNanoseconds,
toIntervalNanosecond, addMicroseconds, subtractMicroseconds,
toIntervalMicrosecond, addMilliseconds, subtractMilliseconds,
toIntervalMillisecond, addSeconds, subtractSeconds, toIntervalSecond,
addMinutes, subtractMinutes, toIntervalMinute, addHours, subtractHours,
toIntervalHour, addDays, subtractDays, toIntervalDay, addWeeks, subtractWeeks,
toIntervalWeek, addMonths, subtractMonths, toIntervalMonth, addQuarters,
subtractQuarters, toIntervalQuarter, addYears, subtractYears, toIntervalYear,
toUnixTimestamp64Second, fromUnixTimestamp64Second, toUnixTimestamp64Milli,
fromUnixTimestamp64Milli, toUnixTimestamp64Micro, fromUnixTimestamp64Micro,
toUnixTimestamp64Nano, fromUnixTimestamp64Nano, formatDateTime,
fromUnixTimestamp, monthName, UUIDv7ToDateTime, makeDate, makeDateTime,
YYYYMMDDToDate, timestamp.

parseDateTime, parseDateTime64, parseDateTimeInJodaSyntax and
parseDateTime64InJodaSyntax, also with the endings OrZero and OrNull, read the
fields of a calendar date, a time of day and an offset from UTC. A format with
weeks, days of the year, centuries or zone names is refused.

Zones come from this machine's tzdata. Rounding a Date32 or DateTime64 is
refused where the result does not fit its type.

## Strings

length, lengthUTF8, empty, notEmpty, lower, upper, lowerUTF8, upperUTF8,
isValidUTF8, isValidASCII, reverse, concat, concatWithSeparator, substring, substringUTF8,
substringIndex, left, leftUTF8, right, rightUTF8, trimBoth, trimLeft,
trimRight, leftPad, rightPad, repeat, replaceOne, replaceAll, splitByChar,
splitByString, splitByWhitespace, splitByNonAlpha, alphaTokens, tokens,
arrayStringConcat, ascii, like, notLike, ilike, notILike, match,
multiMatchAny, extract, regexpExtract, extractAll, splitByRegexp,
replaceRegexpOne, replaceRegexpAll, startsWith, endsWith, position,
positionCaseInsensitive, positionUTF8, positionCaseInsensitiveUTF8, locate,
countSubstrings, hasToken, hasTokenOrNull,
hasTokenCaseInsensitive, multiSearchAny, multiSearchFirstIndex,
multiSearchAllPositions, multiSearchAnyCaseInsensitive, protocol, domain, domainWithoutWWW,
topLevelDomain, path, pathFull, queryString, firstSignificantSubdomain,
cutToFirstSignificantSubdomainWithWWW, cutToFirstSignificantSubdomain,
queryStringAndFragment, fragment, basename, cutQueryString, cutFragment,
cutQueryStringAndFragment, extractURLParameter, decodeURLComponent,
decodeURLFormComponent, hex, unhex, base64Encode, base64Decode,
IPv4NumToString, IPv4NumToStringClassC, IPv4StringToNum, IPv4StringToNumOrDefault,
IPv4StringToNumOrNull, IPv4ToIPv6, IPv4CIDRToRange,
IPv6NumToString, IPv6StringToNum,
IPv6StringToNumOrDefault, IPv6StringToNumOrNull, toIPv4OrDefault,
toIPv6OrDefault, toUUIDOrDefault,
isIPv4String, isIPv6String, UUIDStringToNum, UUIDToNum,
UUIDNumToString.

Patterns and separators are constants. positionCaseInsensitiveUTF8 works on ASCII
text only.

## JSON in strings

isValidJSON, JSONHas, JSONLength, JSONExtractString, JSONExtractInt,
JSONExtractUInt, JSONExtractFloat, JSONExtractBool, JSONExtractRaw,
JSONExtractArrayRaw, JSONExtractKeys, JSONExtractKeysAndValuesRaw,
JSONExtract, JSONExtractKeysAndValues, toJSONString, simpleJSONHas,
simpleJSONExtractBool, simpleJSONExtractString, simpleJSONExtractInt,
simpleJSONExtractUInt, JSON_VALUE, JSON_QUERY, JSON_EXISTS.

JSONExtract gives numbers and strings, and Arrays and Maps of them. A path is a
constant, such as _$.items[0 to 2].name_.

## Hashes

cityHash64, farmFingerprint64, sipHash64, sipHash128, halfMD5, xxHash32,
xxHash64, xxh3, murmurHash2_32, murmurHash2_64, murmurHash3_32,
murmurHash3_64, murmurHash3_128, MD5, SHA1, SHA224, SHA256, SHA384, SHA512, CRC32,
intHash32, intHash64.

A NULL inside an Array or a Tuple cannot be hashed.

## Arrays, maps and tuples

array, arrayElement, indexOf, has, hasAny, hasAll, countEqual, arrayConcat,
arrayPushBack, arrayPushFront, arrayPopBack, arrayPopFront, arraySlice,
arrayReverse, arrayDistinct, arrayCompact, arrayUniq, arrayFlatten,
arrayEnumerate, arrayZip, range, emptyArrayUInt8, emptyArrayUInt16,
emptyArrayUInt32, emptyArrayUInt64, emptyArrayInt8, emptyArrayInt16,
emptyArrayInt32, emptyArrayInt64, emptyArrayFloat32, emptyArrayFloat64,
emptyArrayDate, emptyArrayDateTime, emptyArrayString, arrayMap, arrayFilter,
arrayExists, arrayAll, arrayCount, arrayFirstIndex, arrayLastIndex,
arrayFirst, arrayLast, arraySort, arrayReverseSort, arraySum, arrayAvg,
arrayMin, arrayMax, mapFilter, mapSort, mapExists, mapAll, mapApply, tuple,
tupleElement, getSubcolumn, map, mapFromArrays, mapKeys, mapValues,
mapContainsKey, mapContainsValue, mapContainsKeyLike, mapContainsValueLike,
mapConcat, mapUpdate, mapExtractKeyLike, JSONAllPaths.

Subcolumns work as in SQL: _t.a_, _n.null_, _list.size0_, _m.keys_, _doc.path_ and
_doc.path.:Int64_. A Variant or Dynamic value must be cast, or read through a
typed subcolumn, before other functions take it.

## Aggregates within a row

finalizeAggregation, initializeAggregation, arrayReduce.

They take the functions that have a result in *parts-aggregates*(7).

# SEE ALSO

*parts*(1), *parts-formats*(7), *parts-aggregates*(7)
