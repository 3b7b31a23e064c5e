#pragma once

#include "lib/query/call_rewrites.h"

namespace parts {

/// A key or an aggregate's argument after those of the rewrites that keep it from matching a projection's.
ExprPtr rewrite_value(const ExprPtr& expr, const Scope& scope, const PlanSettings& settings);

/// One clause's condition after the rewrites that ClickHouse applies before it consults any index.
ExprPtr rewrite_condition(const ExprPtr& condition, const Scope& scope, const PlanSettings& settings = {});

} // namespace parts
