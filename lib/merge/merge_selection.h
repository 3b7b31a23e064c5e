#pragma once

#include "lib/merge/merge_table.h"

namespace parts {

void require_mergeable_engine(const TableSnapshot& found, const MergeOptions& options);

/// The selected parts of these partitions (of all, if none is named), in block order. Refuses sources that overlap,
/// and sources whose merge would hide an active part that is not among them.
std::vector<PartPlace> select_sources(const FoundTable& found, const std::vector<std::string>& partitions);

} // namespace parts
