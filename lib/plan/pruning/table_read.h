#pragma once

#include "lib/plan/catalog/table_indexes.h"
#include "lib/plan/plan.h"
#include "lib/query/query.h"

namespace parts {

/// What the table's own indexes leave to read.
struct TableRead {
    PartReads parts;
    std::vector<PruningStep> steps;
    /// What projections are compared with. It is more than `parts` where skip indexes are applied only while reading.
    PartReads costed;
    UsedIndexes uses;
    std::string direct_read_index; ///< A text index from which part of the filter is read; see `is_read_directly`.
    std::optional<PlanFailure> failure;
};

TableRead prune_table(const TableIndexes& table, const Query& query, const PlanSettings& settings);

/// Whether a part passes a filter that reads only partition expressions and `part_constant_columns`.
bool any_partition_passes(const TableIndexes& table, const Query& query);

/// A search of one key, with the settings applied. `condition` outlives it.
MarkSearch mark_search_for(const KeyCondition& condition, const TableDefinition& table, const PlanSettings& settings);
PartRead part_read(size_t part, MarkRanges ranges, const std::vector<uint64_t>& granule_starts);

} // namespace parts
