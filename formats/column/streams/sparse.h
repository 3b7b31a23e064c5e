#pragma once

#include "formats/column/streams/serialization.h"

namespace parts {

/// A Tuple is never sparse itself, though its elements may be.
bool can_be_sparse(const Type& type, const SerializationVersions& versions);

/// Adds rows [begin, end) and their defaults to the counts of `info` and of its elements.
void count_defaults(const Column& column, size_t begin, size_t end, SparseInfo& info);
uint64_t count_zero_items(std::string_view items, size_t width);
uint64_t count_empty_strings(std::span<const uint64_t> offsets);

} // namespace parts
