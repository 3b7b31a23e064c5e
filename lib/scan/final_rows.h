#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/row_source.h"

// SELECT ... FINAL. Must agree with ReadFromMergeTree::spreadMarkRangesAmongStreamsFinal.

namespace parts {

/// Whether rows with equal sorting keys always lie in one partition, so that FINAL can take the partitions in turn.
bool key_determines_partition(const TableDefinition& table);

/// What FINAL leaves of these parts, in key order, with at least the columns `names`. The parts come in name order,
/// which breaks ties. They and the table outlive the result.
std::unique_ptr<RowSource> final_rows(const TableDefinition& table, const Sources& parts,
                                      const std::vector<std::string>& names);

} // namespace parts
