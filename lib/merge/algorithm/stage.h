#pragma once

#include "lib/build/part_builder.h"
#include "lib/merge/algorithm/stage_plan.h"
#include "lib/rows/merge/pipeline.h"

namespace parts {

/// Columns and sinks of the result that see the windows of a merge together.
struct MergeStage {
    std::vector<ColumnTask> columns;
    std::vector<SinkFeed*> sinks; ///< They read no other columns than these.
    /// The merging columns, whose values the windows have already. Any other column is gathered from the sources.
    std::span<const std::string> merging;
};

/// Writes and finishes the stage's columns and sinks. `windows` has no consumers yet.
void run_stage(const RowMerge& merge, const PartOutput& output, const MergeStage& stage, Pipeline windows);

} // namespace parts
