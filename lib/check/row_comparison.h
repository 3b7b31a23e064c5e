#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// How many rows of `parts` are not in `others`, as SELECT sees both. Equal rows count as often as they occur. Rows are
/// compared by hashes of 64 bits, in as many passes as the memory limit makes necessary. Throws if a part does not
/// read.
uint64_t count_rows_missing(const TableSnapshot& table, std::span<const PartPlace> parts,
                            std::span<const PartPlace> others);

} // namespace parts
