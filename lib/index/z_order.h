#pragma once

#include "lib/expr/expression.h"
#include "lib/index/key_range.h"

namespace parts {

/// Whether a key column is mortonEncode of two columns, by whose ranges ClickHouse can search it.
bool is_z_order(const Expr& key);

/// Whether `test` holds for one of the rectangles into which the curve's stretch from `first` to `last` falls.
bool any_rectangle(uint64_t first, uint64_t last,
                   const std::function<bool(const KeyRange& x, const KeyRange& y)>& test);

} // namespace parts
