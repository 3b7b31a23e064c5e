#pragma once

#include "lib/query/query.h"

namespace parts {

/// Where a query only tests a column for NULL or emptiness, or takes its length or one element, ClickHouse reads a
/// subcolumn in its place, which no projection's key or aggregate matches. This renames such reads in `query` to the
/// same effect. `other_reads` are the query's remaining expressions.
/// Conjuncts after the first `own_conjuncts` come from enclosing queries.
void hide_subcolumn_reads(Query& query, const std::vector<ExprPtr>& other_reads, const TableDefinition& table,
                          size_t own_conjuncts = SIZE_MAX);

} // namespace parts
