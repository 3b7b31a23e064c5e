#pragma once

#include "formats/column/column.h"

namespace parts {

/// Like `take`, for a column that is no longer needed: the result has its very dictionaries, and no key is copied.
Column reorder(Column&& from, std::span<const uint32_t> rows);

} // namespace parts
