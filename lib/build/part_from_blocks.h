#pragma once

#include "lib/rows/merge/row_merge.h"

namespace parts {

/// Writes a whole part into the empty `directory`, with its indexes, TTL ranges and projections, from rows in key
/// order. `like` gives the name, the layout and the codec; its rows need not be readable. `next` gives blocks with
/// exactly the columns `names`, then nothing. Of the table's projections, those in `projections` are built.
/// Returns the number of rows, and adds to `notices` what was left out.
uint64_t write_part_from_blocks(const TableDefinition& table, const Part& like, const std::vector<std::string>& names,
                                const std::function<std::optional<Block>()>& next,
                                const std::vector<std::string>& projections, const std::string& directory,
                                std::vector<std::string>& notices);

} // namespace parts
