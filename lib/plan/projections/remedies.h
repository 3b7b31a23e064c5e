#pragma once

#include "lib/plan/projections/choice.h"
#include "lib/query/statement.h"

namespace parts {

/// Gives each unused projection the change that would make the plan read it. A change is made on a copy and planned
/// first, and is offered only if the projection is then read.
void add_remedies(const TableIndexes& table, const QueryRead& read, Plan& plan);

} // namespace parts
