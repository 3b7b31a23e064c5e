#pragma once

#include "lib/scan/definition_fit.h"

namespace parts {

/// Names the first thing that is relied on and that `given` has otherwise than `own`: "the sorting key". Empty if
/// there is none. Unless parts are merged, `given` may be what ALTER can make of `own`.
std::string first_difference(const TableDefinition& given, const TableDefinition& own, Reliance reliance);

} // namespace parts
