#pragma once

#include "lib/build/part_builder.h"

namespace parts {

/// Writes every column and every sink: first the merging columns, and then the others one by one.
void merge_vertically(const RowMerge& merge, const PartOutput& output);

} // namespace parts
