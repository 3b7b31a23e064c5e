#pragma once

#include "lib/expr/expression.h"

namespace parts {

/// Whether the expression's values may differ from one server time zone to another. It errs towards yes.
bool depends_on_server_zone(const Expr& expr);
/// Null ones are passed over.
bool any_depends_on_server_zone(std::span<const ExprPtr> expressions);

} // namespace parts
