#pragma once

#include "formats/column/column.h"

namespace parts {

/// The id in a part's name for one row of the partition key's columns: "all" if there are none.
/// Refuses a type whose id is not known.
std::string partition_id(std::span<const Column> key, size_t row = 0);

} // namespace parts
