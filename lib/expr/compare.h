#pragma once

#include "lib/expr/operand.h"

namespace parts {

/// The order of two values when one is NaN.
constexpr int64_t unordered = 2;

/// Whether `compare_operands` takes this pair: numbers of any kinds, strings, or two of one type.
bool directly_comparable(const Type& a, const Type& b);

/// -1, 0, 1 or `unordered` for each row, by exact value.
Integers compare_operands(const Operand& a, const Operand& b);

} // namespace parts
