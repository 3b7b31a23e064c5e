#pragma once

#include "lib/query/query.h"

// Whether a projection can answer a query, judged by their definitions alone. Agrees with matchAggregateFunctions and
// matchTrees in the pass optimizeUseAggregateProjections.
namespace parts {

struct Mismatch {
    std::string reason;
    // What would mend it, if anything: SQL to add to the projection, or a conjunct to add to the query.
    std::vector<std::string> add_to_select, add_to_group_by;
    AstPtr add_to_filter;
};

/// The projection holds only rows that pass its WHERE, so the query must ask for no others.
std::optional<Mismatch> where_mismatch(const ProjectionDefinition& projection, const Query& query);
/// For a normal projection.
std::optional<Mismatch> column_mismatch(const ProjectionDefinition& projection, const Query& query);
/// For an aggregate projection; includes its WHERE.
std::optional<Mismatch> aggregate_mismatch(const ProjectionDefinition& projection, const Query& query);
/// For a projection of either kind.
std::optional<Mismatch> projection_mismatch(const ProjectionDefinition& projection, const Query& query);

/// Whether partition values, min-max files, row counts and the ends of the primary index answer the query.
bool matches_min_max_count(const TableDefinition& table, const Query& query);
/// Whether reading in the order of `key` serves the query's sort.
bool order_helps(const std::vector<ExprPtr>& key, const Query& query);

} // namespace parts
