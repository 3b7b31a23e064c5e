#pragma once

#include <cstdint>

namespace parts {

/// The number that ClickHouse puts before a value whose type is not known beforehand, when it stores or hashes one.
enum class FieldTag : uint8_t {
    null = 0,
    uint64 = 1,
    int64 = 2,
    float64 = 3,
    uint128 = 4,
    int128 = 5,
    string = 16,
    array = 17,
    tuple = 18,
    decimal32 = 19,
    decimal64 = 20,
    decimal128 = 21,
    decimal256 = 23,
    uint256 = 24,
    int256 = 25,
    map = 26,
    ipv4 = 30,
};

} // namespace parts
