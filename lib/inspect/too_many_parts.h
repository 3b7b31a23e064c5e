#pragma once

#include "lib/inspect/concerns.h"

namespace parts {

/// Whether the table nears a limit on its parts, and why. The limits must agree with
/// MergeTreeData::delayInsertOrThrowIfNeeded.
std::vector<Concern> find_too_many_parts(const TableOverview& overview, const TableRemedies& remedies);

} // namespace parts
