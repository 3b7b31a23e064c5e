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

} // namespace parts
