#pragma once

#include <bit>
#include <cstdint>

namespace parts {

/// Thomas Wang's reduction of 64 bits to 32, with rotations in place of its shifts, as ClickHouse has it.
inline uint32_t hash_to_32_bits(uint64_t x) {
    x = (x << 18) - x - 1;
    x = (x ^ std::rotr(x, 31)) * 21;
    x = (x ^ std::rotr(x, 11)) * 65;
    return static_cast<uint32_t>(x ^ std::rotr(x, 22));
}

} // namespace parts
