#pragma once

#include "formats/column/column.h"

namespace parts {

/// Picks the bit of a Bloom filter that a hash stands for: the hash modulo the number of bits, found without a
/// division.
class FilterBits {
public:
    explicit FilterBits(size_t bytes) : bits_(bytes * 8), reciprocal_(UINT64_MAX / bits_) {}

    void set(char* filter, uint64_t hash) const {
        const uint64_t bit = position(hash);
        filter[bit / 8] = static_cast<char>(filter[bit / 8] | 1 << bit % 8);
    }
    [[nodiscard]] bool test(const char* filter, uint64_t hash) const {
        const uint64_t bit = position(hash);
        return (filter[bit / 8] >> bit % 8 & 1) != 0;
    }

private:
    [[nodiscard]] uint64_t position(uint64_t hash) const {
        if ((bits_ & (bits_ - 1)) == 0)
            return hash & (bits_ - 1);
        __extension__ using Wide = unsigned __int128;
        // The estimate of the quotient is at most one too low.
        const uint64_t rest = hash - static_cast<uint64_t>(Wide{hash} * reciprocal_ >> 64) * bits_;
        return rest >= bits_ ? rest - bits_ : rest;
    }

    uint64_t bits_, reciprocal_;
};

/// The keys that rows [begin, end) of a dictionary layout use, since a filter needs each value only once.
Column used_keys(const Column& dictionary, size_t begin, size_t end);

} // namespace parts
