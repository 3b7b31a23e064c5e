#pragma once

#include "lib/rows/sort/key_order.h"
#include "lib/schema/definition.h"

// A projection's query, over a batch of its parent's rows that has `parent_columns`.

namespace parts {

/// The rows that its WHERE selects.
Block selected_rows(const ProjectionDefinition& projection, Block parent_rows);

/// Column `place` of the projection's table, for each of the selected rows. It is one of `values`.
ColumnPtr projected_value(const ProjectionDefinition& projection, size_t place, const Block& selected);
/// Adds each of the selected rows to its group's state.
void add_to_states(const AggregateCall& call, const Block& selected, Groups groups, AggregateStates& states);

/// All of it: the columns of the projection's table. An aggregate projection gives a row for each group, in key
/// order; any other leaves the rows in the parent's order.
Block project_rows(const ProjectionDefinition& projection, Block parent_rows);

} // namespace parts
