#pragma once

#include "lib/plan/plan.h"
#include "lib/plan/table_indexes.h"
#include "lib/query/query.h"

namespace parts {

/// What the table's own indexes leave to read.
struct TableRead {
    PartReads parts;
    std::vector<PruningStep> steps;
    bool skip_indexes_pruned = false;
    std::optional<PlanFailure> failure;
};

TableRead prune_table(const TableIndexes& table, const Query& query, const PlanSettings& settings);

/// Whether a part passes a filter that reads only partition expressions and `part_constant_columns`.
bool any_partition_passes(const TableIndexes& table, const Query& query);

/// A search of one key, with the settings applied. `condition` outlives it.
MarkSearch mark_search_for(const KeyCondition& condition, const TableDefinition& table, const PlanSettings& settings);
PartRead part_read(size_t part, MarkRanges ranges, const std::vector<uint64_t>& granule_starts);

} // namespace parts
