#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

/// Between two JSON types that differ only in max_dynamic_paths and max_dynamic_types. Refuses any other pair.
Column cast_json(const Column& from, const TypePtr& to, const ExprContext& context);

} // namespace parts
