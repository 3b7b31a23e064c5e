#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/column.h"

namespace parts {

// A whole column in one stream, as the Native format and set indexes hold it. No rows take no bytes.

void write_native(const Column& column, Bytes& out);
/// Not for AggregateFunction, Variant, Dynamic and JSON. The result has no LowCardinality.
Column read_native(ByteReader& in, const TypePtr& type, uint64_t rows);

/// The versions and structures of all nested columns come first, in `prefix`, and all values after them.
void write_native_halves(const Column& column, Bytes& prefix, Bytes& data);
/// The same for Variant, Dynamic and JSON, in the oldest form of each, which every server that has the type reads.
void write_native_semi_structured(const Column& column, Bytes& prefix, Bytes& data);

} // namespace parts
