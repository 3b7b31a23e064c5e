#pragma once

#include "lib/rows/merge/merged_rows.h"

// Reading the rows of any number of parts within the memory budget. The table and the parts outlive the results.

namespace parts {

/// What the readers of these columns hold while all the parts are open.
uint64_t bytes_to_open(const Sources& parts, const std::vector<std::string>& names);

/// Part after part, in stored order and without deleted rows.
void for_each_stored_batch(const TableDefinition* table, const Sources& parts, const std::vector<std::string>& names,
                           const std::function<void(Block)>& visit);

/// Like `merge_parts`, but parts that are too many to be open at once are sorted through a temporary file.
/// `names` has all that the key and the rule read.
std::unique_ptr<RowSource> merge_many_parts(const TableDefinition& table, const RowRule& rule, const Sources& parts,
                                            const std::vector<std::string>& names);

} // namespace parts
