#pragma once

#include "lib/expr/value_text.h"

namespace parts {

/// Of a Variant or a Dynamic column.
Column variant_texts(const Column& column, TextStyle style, const ExprContext& context);
/// The objects of a JSON column, as JSON.
Column json_texts(const Column& column, const ExprContext& context);

} // namespace parts
