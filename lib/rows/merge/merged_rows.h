#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/row_source.h"

// Merges that give rows and write nothing. The table and the parts outlive the result.

namespace parts {

/// The columns `names` of the rows that a merge of these parts would leave, in key order. All are open at once.
std::unique_ptr<RowSource> merge_parts(const TableDefinition& table, RowRule rule, const Sources& sources,
                                       std::vector<std::string> names);

/// The same for rows that are already in key order. They have exactly the columns `names`, among them all that the
/// key and the rule read.
/// `given` names the columns of `sorted`, if it has more than those.
std::unique_ptr<RowSource> apply_rule(const TableDefinition& table, RowRule rule, std::vector<std::string> names,
                                      std::unique_ptr<RowSource> sorted, const std::vector<std::string>& given = {});

} // namespace parts
