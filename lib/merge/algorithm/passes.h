#pragma once

#include "lib/build/part_builder.h"
#include "lib/merge/algorithm/strategy.h"

namespace parts {

/// Gives `builder` the rows of `merge`, by the strategy's algorithm. For as long as the sources are too many to be
/// read at once, groups of them are first merged into scratch parts. The engine's rule applies in the last pass only.
void merge_in_passes(RowMerge merge, const Strategy& strategy, PartBuilder& builder);

} // namespace parts
