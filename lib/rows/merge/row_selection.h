#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/sort/key_order.h"

// The rules that keep or drop whole rows.

namespace parts {

/// Removes the rows whose byte in `exists` is zero.
void drop_deleted(KeyOrder& order, const Column& exists);

/// ClickHouse starts a new group, without a look at the key, where a row is of the same merged part as the first of its
/// group. Collapsing leaves such pairs, and where the signs of a key do not alternate, other rows then stay.
/// The column is `merged_source_column`.
void split_within_merged_sources(KeyOrder& order, const Column& merged_sources);

/// The rows that Replacing, Collapsing or VersionedCollapsing keeps of each group.
Buffer<uint32_t> select_rows(const TableDefinition& table, const RowRule& rule, const Block& input,
                             const KeyOrder& order);

/// What the rows so far of a group that comes in pieces leave for the next piece.
struct OpenGroup {
    Buffer<uint32_t> held; ///< The rows that may yet be kept. The next piece's input starts with them.
    int64_t balance = 0;   ///< The sum of the signs of all the other rows.
};

/// As `select_rows`, for one piece of one group: the rows that are certain to be kept.
Buffer<uint32_t> select_from_piece(const TableDefinition& table, const RowRule& rule, const Block& input,
                                   const KeyOrder& order, bool is_last, OpenGroup& group);

} // namespace parts
