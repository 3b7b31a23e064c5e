#pragma once

#include "formats/base/instructions.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace parts {

/// Encoders look up a batch in one loop and write it in another. In a single loop, each load from the table would
/// wait to learn where the last sequence was stored. A fixed count also lets the compiler use vectors.
constexpr size_t lz4_batch = 256;
template <class T>
using Batch = std::array<T, lz4_batch>;

/// Where each key was last seen, by its hash. An answer is only a guess, but never a place before `first`.
template <unsigned bits>
class LastSeen {
public:
    /// A key is the low `key_bytes` of a word. Places ascend from `first`, which they exceed.
    PARTS_INLINE LastSeen(size_t key_bytes, size_t first) : multiplier_(0x9E3779B97F4A7C15 << (64 - 8 * key_bytes)) {
        places_.fill(static_cast<uint16_t>(first));
    }

    /// Notes the place, and returns the low bits of the one before.
    PARTS_INLINE uint16_t exchange(uint64_t word, size_t place) {
        return std::exchange(places_[word * multiplier_ >> (64 - bits)], static_cast<uint16_t>(place));
    }

private:
    uint64_t multiplier_;
    std::array<uint16_t, size_t{1} << bits> places_;
};

/// How far back an answer of LastSeen lies: 1 to 65535, which LZ4 can always refer to.
PARTS_INLINE uint16_t offset_to(uint16_t seen, size_t place) {
    return std::max<uint16_t>(static_cast<uint16_t>(place - seen), 1);
}

/// An encoder that ends every match after a few bytes must decline a block whose matches go on.
class LongMatchWatch {
public:
    PARTS_INLINE void sample(const auto& offsets, size_t count) {
        for (size_t i = 1; i < count; i += 32, ++seen_)
            going_on_ += offsets[i] == offsets[i - 1] ? 1 : 0;
    }
    [[nodiscard]] bool objects() const { return going_on_ > seen_ / 4 + 16; }

private:
    size_t seen_ = 0;
    size_t going_on_ = 0;
};

} // namespace parts
