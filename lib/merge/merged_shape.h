#pragma once

#include "lib/rows/merge/row_merge.h"

// What the merge of some sources is called, and which columns it has.

namespace parts {

PartName merged_name(const Sources& sources);
/// Refuses sources that have none of the table's columns.
std::vector<std::string> merged_columns(const TableDefinition& table, const Sources& sources);
bool has_pending_changes(const Sources& sources);

} // namespace parts
