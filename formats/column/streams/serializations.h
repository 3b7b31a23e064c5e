#pragma once

#include "formats/column/streams/serialization.h"

// The pieces that make_serialization chooses from.

namespace parts {

SerializationPtr make_string_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);
SerializationPtr make_low_cardinality_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);
SerializationPtr make_sparse_serialization(const TypePtr& type, const StreamPath& path, Streams& streams);

/// Reads a 64-bit length for each row, appends the running ends, and returns the sum of the lengths.
uint64_t read_lengths(ByteReader& in, size_t rows, Buffer<uint64_t>& offsets);
/// Appends the lengths of the rows that lie between these offsets.
void write_lengths(std::span<const uint64_t> offsets, Bytes& out);
/// Appends strings that each follow their varint length.
void read_prefixed_strings(ByteReader& in, uint64_t rows, Column& out);
void write_prefixed_strings(const Column& column, size_t begin, size_t end, Bytes& out);

} // namespace parts
