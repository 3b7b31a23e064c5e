#pragma once

#include "lib/inspect/overview.h"

namespace parts {

/// A CREATE TABLE statement made from the active parts alone. A comment marks each clause that is guessed or unknown.
/// Throws a damaged Error if no part loads.
std::string draft_schema(const TableOverview& overview, const ExprContext& context);

} // namespace parts
