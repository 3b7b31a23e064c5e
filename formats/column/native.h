#pragma once

#include "formats/column/column.h"
#include "formats/io/byte_reader.h"

namespace parts {

// A whole column in one stream, as the Native format and set indexes hold it. No rows take no bytes.
// Not for AggregateFunction, Variant, Dynamic and JSON.

void write_native(const Column& column, Bytes& out);
/// The result has no LowCardinality.
Column read_native(ByteReader& in, const TypePtr& type, uint64_t rows);

} // namespace parts
