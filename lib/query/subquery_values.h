#pragma once

#include "lib/query/catalog.h"

namespace parts {

/// What a table function, or a missing FROM, is read as.
NamedSource generated_source(const TableSource& source, const ExprContext& context);
/// The rows of `numbers` or of a missing FROM. Refuses any other source.
Block generated_rows(const TableSource& source);

/// `columns` under the names of the table's, and in their types.
Block block_of_table(const TableDefinition& table, const std::vector<Column>& columns);

/// The constant that stands for a subquery with this result. A set is an Array of its members.
ExprPtr subquery_value(std::vector<Column> result, SubqueryUse use);

/// Whether ClickHouse fills the sets of this conjunct while it plans: for an index, or to move it to PREWHERE.
bool builds_sets_in_advance(const ExprPtr& conjunct, const Query& query, const TableDefinition& table,
                            const PlanSettings& settings);

} // namespace parts
