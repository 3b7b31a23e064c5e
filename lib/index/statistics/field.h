#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/column.h"

// The bounds in statistics: a tag for the kind of number, then the number in the widest form of that kind.

namespace parts {

/// Whether ClickHouse holds the type's values as numbers, and so keeps their bounds.
bool has_numeric_bounds(const Type& type);

/// Appends the least and the greatest value, of a column of those two rows; two NULLs for an empty one.
void write_bound_fields(const Column& bounds, Bytes& out);
/// The reverse, for a type with numeric bounds. Refuses a tag that the type is not known to have.
Column read_bound_fields(ByteReader& in, const TypePtr& type);

} // namespace parts
