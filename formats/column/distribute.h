#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"

#include <numeric>

// Dealing the entries of Maps and of JSON values to buckets, paths or rows.

namespace parts {

/// The items in ascending order of `key(item)`, which is below `keys`. Equal ones keep their order.
/// `ends` gets the end of each key's items.
template <class Key>
Buffer<uint32_t> distribute(std::span<const uint32_t> items, size_t keys, Buffer<uint32_t>& ends, Key key) {
    ends.clear();
    ends.append_zeros(keys);
    for (const uint32_t item : items)
        ++ends[key(item)];
    uint32_t start = 0;
    for (uint32_t& end : ends)
        start += std::exchange(end, start);
    Buffer<uint32_t> ordered(items.size());
    for (const uint32_t item : items)
        ordered[ends[key(item)]++] = item;
    return ordered;
}

/// The numbers from `begin` up to `end`.
inline Buffer<uint32_t> entry_range(uint64_t begin, uint64_t end) {
    if (end > UINT32_MAX)
        throw Error::refused("a batch of a Map or a JSON column has more than 2^32 entries");
    Buffer<uint32_t> numbers(end - begin);
    std::iota(numbers.begin(), numbers.end(), static_cast<uint32_t>(begin));
    return numbers;
}

/// The offsets that rows [begin, end) of an array have if only these ascending items of theirs are kept.
inline Buffer<uint64_t> offsets_among(std::span<const uint32_t> items, const Buffer<uint64_t>& offsets, size_t begin,
                                      size_t end) {
    Buffer<uint64_t> kept(end - begin + 1);
    size_t count = 0;
    for (size_t row = begin; row <= end; ++row) {
        while (count < items.size() && items[count] < offsets[row])
            ++count;
        kept[row - begin] = count;
    }
    return kept;
}

} // namespace parts
