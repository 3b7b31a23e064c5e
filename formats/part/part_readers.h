#pragma once

#include "formats/part/column_reader.h"
#include "formats/part/part.h"

// The two kinds of ColumnReader.

namespace parts {

/// With `structures`, opening reads the column's prefix into it.
std::unique_ptr<ColumnReader> open_wide_column(const Part& part, size_t column, DynamicStructures* structures);
std::unique_ptr<ColumnReader> open_compact_column(const Part& part, size_t column, DynamicStructures* structures);

/// The serialization in which the part holds this column.
SerializationPtr stored_serialization(const Part& part, size_t column, Streams& streams);

} // namespace parts
