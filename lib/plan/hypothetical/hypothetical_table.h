#pragma once

#include "lib/plan/catalog/table_indexes.h"

// A table as it would be with other indexes. `stored` is the table as it is, and outlives the result.
namespace parts {

/// The index takes the place of one with its name. A part's granules are built from its rows when a plan needs them.
void add_hypothetical_index(TableIndexes& design, const TableIndexes& stored, const IndexClause& clause);

/// Each definition is `[PROJECTION] name (SELECT ...)`, `INDEX name ... TYPE ...`, `ORDER BY ...`, or the name of a
/// declared projection or index, which is then taken as materialized everywhere.
TableIndexes hypothetical_table(const TableIndexes& stored, const std::vector<std::string>& definitions,
                                uint64_t memory_limit);

} // namespace parts
