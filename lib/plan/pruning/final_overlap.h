#pragma once

#include "lib/plan/catalog/table_indexes.h"
#include "lib/plan/plan.h"

namespace parts {

/// A skip index may rule out the granule that holds a row's newest version, so FINAL also reads each granule of
/// `candidates` whose keys overlap those of a granule in `selected`.
PartReads with_overlapping_granules(const TableIndexes& table, const PartReads& selected, PartReads candidates);

} // namespace parts
