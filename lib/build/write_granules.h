#pragma once

#include "formats/part/part_writer.h"

namespace parts {

/// Writes rows [0, rows) of `values`, or those that `order` names, starting a granule at each of `granule_starts`.
void write_granules(ColumnWriter& writer, const Column& values, const uint32_t* order, size_t rows,
                    std::span<const uint32_t> granule_starts);

} // namespace parts
