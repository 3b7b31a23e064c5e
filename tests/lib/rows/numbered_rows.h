#pragma once

#include "lib/rows/row_source.h"

#include <utility>

namespace parts {

/// A key, and a number by which the row is known again.
using NumberedRow = std::pair<uint32_t, uint32_t>;

inline Block numbered_block(std::span<const NumberedRow> rows) {
    Column keys(simple_type(TypeId::UInt32));
    Column numbers(keys.type);
    for (const auto& [key, number] : rows) {
        put(keys.data, key);
        put(numbers.data, number);
    }
    Block block;
    block.add("key", std::move(keys));
    block.add("number", std::move(numbers));
    return block;
}

inline void append_numbered(const Block& block, std::vector<NumberedRow>& rows) {
    for (size_t row = 0; row < block.rows; ++row)
        rows.emplace_back(block.columns[0]->values<uint32_t>()[row], block.columns[1]->values<uint32_t>()[row]);
}

} // namespace parts
