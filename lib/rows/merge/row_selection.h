#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/sort/key_order.h"

// The rules that keep or drop whole rows.

namespace parts {

/// Removes the rows whose byte in `exists` is zero.
void drop_deleted(KeyOrder& order, const Column& exists);

/// The rows that Replacing, Collapsing or VersionedCollapsing keeps of each group.
Buffer<uint32_t> select_rows(const TableDefinition& table, const RowRule& rule, const Block& input,
                             const KeyOrder& order);

/// A byte for each row: 1 for the first of those that agree in `columns`.
Buffer<uint8_t> first_of_duplicates(const Block& block, const std::vector<std::string>& columns);

} // namespace parts
