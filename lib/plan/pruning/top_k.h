#pragma once

#include "lib/plan/pruning/table_read.h"

// `ORDER BY column LIMIT k`. Agrees with the pass tryOptimizeTopK and MergeTreeIndexBulkGranulesMinMax::getTopKMarks.
namespace parts {

/// The minmax index that picks the granules of a query without a filter. Null if there is none.
const SkipIndexDefinition* top_k_index(const TableDefinition& table, const Query& query, const PlanSettings& settings);
/// Leaves the granules that can hold the first rows. A part without the index, or with deleted rows, keeps all.
void keep_top_k_granules(const TableIndexes& table, const SkipIndexDefinition& index, const Query& query,
                         PartReads& reads);

/// Whether the read gets a PREWHERE that drops the rows beyond the best so far.
bool has_top_k_filter(const Query& query, const PlanSettings& settings);

} // namespace parts
