#pragma once

#include "lib/rows/merge/row_merge.h"

namespace parts {

/// The projection's rows for granules [first, last) of its parent: sorted by its key, and aggregated if it has
/// aggregates. The columns are those of the projection's table.
Block projection_run(const TableDefinition& table, const ProjectionDefinition& projection, const Part& parent,
                     size_t first, size_t last);

} // namespace parts
