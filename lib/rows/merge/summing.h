#pragma once

#include "formats/column/aggregate/aggregate_function.h"

namespace parts {

/// Whether Summing adds up a column of this type.
bool is_summable(const TypePtr& type);

/// One sum for each group, added in row order in the column's own type.
Column sum_rows(const Column& rows, Groups groups, size_t group_count);
/// Sets `keep[row]` where a sum is not zero. In a Nullable column only NULL counts as zero.
void mark_nonzero(const Column& sums, std::span<uint8_t> keep);

/// Which members of a Nested whose name ends in Map are its keys. Empty if the Nested cannot be summed.
std::vector<bool> summed_map_keys(const std::vector<NameAndType>& members);
/// The members with one row for each group: entries sorted by key, summed, and dropped where all sums are zero.
std::vector<Column> sum_map_rows(const std::vector<Column>& members, const std::vector<bool>& is_key, Groups groups,
                                 size_t group_count);

} // namespace parts
