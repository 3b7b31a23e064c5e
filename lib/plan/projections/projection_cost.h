#pragma once

#include "lib/plan/pruning/table_read.h"

namespace parts {

/// Searches a projection's index in the parts of `base`. A covered part in which it selects nothing is removed from
/// `base`, since no row of that part can match. `condition` is over the projection's key.
ProjectionCost cost_projection(const ProjectionIndexes& projection, const KeyCondition& condition, const Query& query,
                               const PlanSettings& settings, PartReads& base);

} // namespace parts
