#pragma once

#include "lib/query/call_rewrites.h"

namespace parts {

/// One clause's condition after the rewrites that ClickHouse applies before it consults any index.
ExprPtr rewrite_condition(const ExprPtr& condition, const Scope& scope, const PlanSettings& settings = {});

} // namespace parts
