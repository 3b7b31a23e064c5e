#pragma once

#include "lib/query/call_rewrites.h"

namespace parts {

/// `expr` after ClickHouse's rewrites of comparisons and logic, which apply wherever those stand.
ExprPtr rewrite_logic(const ExprPtr& expr, const Scope& scope, const PlanSettings& settings);

/// One clause's condition after the rewrites that ClickHouse applies before it consults any index.
ExprPtr rewrite_condition(const ExprPtr& condition, const Scope& scope, const PlanSettings& settings = {});

} // namespace parts
