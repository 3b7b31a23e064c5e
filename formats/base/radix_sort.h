#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace parts {

/// Sorts fewer than 2^32 unsigned items, and at least one, by bits [low_bit, high_bit), keeping the order of ties.
/// `spare` has room for as many. Returns where the sorted items are: in `items` or in `spare`.
template <class T>
T* radix_sort(std::span<T> items, T* spare, unsigned low_bit = 0, unsigned high_bit = 8 * sizeof(T)) {
    // Each pass also walks its table of counts, which should not be much larger than the items.
    const unsigned max_digit_bits = items.size() < 2048 ? 8 : 11;
    const unsigned passes = std::max(1U, (high_bit - low_bit + max_digit_bits - 1) / max_digit_bits);
    const unsigned digit_bits = (high_bit - low_bit + passes - 1) / passes;
    std::vector<uint32_t> places(size_t{1} << digit_bits);
    const size_t mask = places.size() - 1;
    for (unsigned shift = low_bit; shift < high_bit; shift += digit_bits) {
        std::ranges::fill(places, 0);
        for (const T item : items)
            ++places[(item >> shift) & mask];
        if (places[(items[0] >> shift) & mask] == items.size())
            continue;
        std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
        for (const T item : items)
            spare[places[(item >> shift) & mask]++] = item;
        T* const sorted = spare;
        spare = items.data();
        items = {sorted, items.size()};
    }
    return items.data();
}

} // namespace parts
