#pragma once

#include "formats/column/serialization.h"

namespace parts {

/// Whether a column of this type has an entry in serialization.json.
bool can_be_sparse(const Type& type, const SerializationVersions& versions);

/// Adds rows [begin, end) and their defaults to the counts of `info` and of its elements.
void count_defaults(const Column& column, size_t begin, size_t end, SparseInfo& info);

} // namespace parts
