#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

/// Whether `to`, which is a cast of `from`, still has all its values: nothing was wrapped, cut, rounded, left out of
/// a Tuple, or turned into or out of a NULL. It errs towards no.
bool keeps_values(const Column& from, const Column& to, const ExprContext& context);

} // namespace parts
