#pragma once

#include "lib/expr/expression.h"

namespace parts {

/// Whether the expression's values may differ from one server time zone to another. It errs towards yes.
bool depends_on_server_zone(const Expr& expr);
/// Null ones are passed over.
bool any_depends_on_server_zone(std::span<const ExprPtr> expressions);

/// The expression as a server in `zone` computes it. Null if that cannot be told, since a constant was folded from
/// text.
ExprPtr in_other_zone(const ExprPtr& expr, const ExprContext& context, const std::string& zone);
/// The expression with `inputs(name)` in place of each column that it reads, where that is not null.
ExprPtr with_inputs(const ExprPtr& expr, const std::function<ExprPtr(const std::string&)>& inputs,
                    const ExprContext& context);

} // namespace parts
