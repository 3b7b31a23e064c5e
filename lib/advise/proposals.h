#pragma once

#include "lib/query/query.h"

namespace parts {

/// Projections that might serve the queries, each as `name (SELECT ...)` with a name that the table does not use.
/// Queries that call for the same key share one, which has the columns or the aggregates of them all.
std::vector<std::string> propose_projections(const TableDefinition& table, const std::vector<Query>& queries);

} // namespace parts
