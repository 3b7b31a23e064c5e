#pragma once

#include "lib/expr/expression.h"

namespace parts {

/// One clause's condition after the rewrites that ClickHouse applies before it consults any index.
ExprPtr rewrite_condition(const ExprPtr& condition, const Scope& scope);

/// `expr` with `rewrite` applied to each call, innermost first. It returns its argument to leave a call as it is.
ExprPtr rewrite_calls(const ExprPtr& expr, const Scope& scope, const std::function<ExprPtr(const ExprPtr&)>& rewrite);

/// `s = ''` as `empty(s)` and `s != ''` as `notEmpty(s)`; any other call as it is.
ExprPtr as_emptiness_test(const ExprPtr& call, const Scope& scope);

} // namespace parts
