#pragma once

#include "formats/column/column.h"

namespace parts {

struct KeyColumn {
    const Column* values = nullptr;
    bool descending = false;
};

using Key = std::vector<KeyColumn>;

/// A key by the places of its columns in a block.
struct SortColumn {
    size_t place = 0;
    bool descending = false;
};
using SortKey = std::vector<SortColumn>;

/// It is valid while the block's columns live.
Key key_of(const Block& block, const SortKey& key);

/// Negative, zero or positive. The two keys have the same types.
int compare_keys(const Key& a, size_t row_a, const Key& b, size_t row_b);

struct KeyOrder {
    Buffer<uint32_t> rows;        ///< In key order. Equal keys keep their order.
    Buffer<uint8_t> starts_group; ///< If asked for: 1 for each entry of `rows` whose key differs from the one before.
};

/// Sorts `rows` rows by ClickHouse's key order. Fastest where they are a few sorted runs laid end to end.
///
/// Each key is cut down to the bits in which the rows differ and packed, with the row's number, into one word.
/// Rows whose words tie are sorted again by the bits that follow.
KeyOrder order_by_key(const Key& key, size_t rows, bool find_groups);

/// The number of each entry's group, from 0. Returns how many groups there are.
size_t number_groups(std::span<const uint8_t> starts_group, Buffer<uint32_t>& groups);
/// The same by row, for an order that has every row.
Buffer<uint32_t> group_of_each_row(const KeyOrder& order);
/// The first row of each group.
Buffer<uint32_t> first_rows(const KeyOrder& order);

} // namespace parts
