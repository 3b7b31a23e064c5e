#pragma once

#include "lib/expr/expression.h"
#include "lib/query/plan_settings.h"

namespace parts {

/// `expr` after the rewrites that ClickHouse applies in every clause of a query, but in no definition.
ExprPtr rewrite_expression(const ExprPtr& expr, const Scope& scope, const PlanSettings& settings);

/// `expr` with `rewrite` applied to each call, innermost first. It returns its argument to leave a call as it is.
ExprPtr rewrite_calls(const ExprPtr& expr, const Scope& scope, const std::function<ExprPtr(const ExprPtr&)>& rewrite);

struct RewritePass {
    ExprPtr (*rewrite)(const ExprPtr& call, const Scope& scope);
    bool enabled = true;
};
/// Runs each pass over the whole of `expr` in turn.
ExprPtr rewritten_by(std::initializer_list<RewritePass> passes, ExprPtr expr, const Scope& scope);

/// `expr` with each indexHint replaced by 1, which is its value.
ExprPtr without_hints(const ExprPtr& expr, const Scope& scope);

/// `s = ''` as `empty(s)` and `s != ''` as `notEmpty(s)`; any other call as it is.
ExprPtr as_emptiness_test(const ExprPtr& call, const Scope& scope);

} // namespace parts
