#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

/// CAST: integers wrap, text is parsed, and a NULL that the target cannot hold is an Error. Into a Nullable type,
/// text that does not parse becomes NULL. Refuses a pair of types that it cannot convert exactly.
Column cast_column(const Column& from, const TypePtr& to, const ExprContext& context);

/// Converts each value that `to` can hold unchanged, as IN does with its members. `fits` gets a byte for each row,
/// 0 where the value is out of range, has a fraction that would be lost, or is a NULL that `to` cannot hold;
/// such rows hold arbitrary values. Text that does not parse is a usage Error.
Column cast_exactly(const Column& from, const TypePtr& to, const ExprContext& context, Buffer<uint8_t>& fits);

/// The members of the constant right side of IN that fit `type`, as rows of that type, in the order written.
Column set_members(const Column& constant, const TypePtr& type, const ExprContext& context);

/// The smallest type that holds all of these, as `if` and array literals infer it; null if there is none.
TypePtr common_type(const std::vector<TypePtr>& types);

} // namespace parts
