#pragma once

#include "lib/merge/algorithm/stage.h"

namespace parts {

/// Writes every column and every sink in one pass over the sources.
void merge_horizontally(const RowMerge& merge, const PartOutput& output);

/// Finds the order of the result's rows and its granules, and writes the stage's columns on the way.
/// `on_window` sees each window in turn, once both are settled for it.
void run_horizontal_stage(const RowMerge& merge, const PartOutput& output, const MergeColumns& columns,
                          const MergeStage& stage, const std::function<void(const Window&)>& on_window);

} // namespace parts
