#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/column.h"

namespace parts {

/// Single values in RowBinary form, as in primary indexes, partition and min-max files, and aggregate states.
void write_value(const Column& column, size_t row, Bytes& out);
/// Appends one row to `out`.
void read_value(ByteReader& in, Column& out);
void skip_value(ByteReader& in, const Type& type);
void write_default_value(const Type& type, Bytes& out);

} // namespace parts
