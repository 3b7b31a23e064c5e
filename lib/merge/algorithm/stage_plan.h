#pragma once

#include "lib/build/sink_feed.h"
#include "lib/rows/merge/merge_input.h"
#include "lib/rows/merge/row_merge.h"

// Which stage of a merge reads which column, and the memory that this takes. None of it depends on the threads.

namespace parts {

/// What one ColumnGatherer writes.
struct ColumnTask {
    size_t column = 0;
    PathGroup path_group;
};

struct StagePlan {
    MergeColumns columns;
    std::vector<ColumnTask> horizontal;
    std::vector<ColumnTask> vertical;     ///< The largest first. Empty in a horizontal merge.
    std::vector<uint64_t> vertical_bytes; ///< The memory that each of those takes.
    /// For each source, the most that its readers hold at a time.
    std::vector<uint64_t> source_bytes;
    uint64_t writer_bytes = 0; ///< Of the horizontal stage.
    uint64_t window_bytes = 0; ///< The windows in flight on one thread.
};

/// For each sink, the columns that it must be given together.
using SinkInputs = std::vector<std::vector<std::string>>;
SinkInputs inputs_of(std::span<const SinkFeed> sinks);

/// Whether a sink is fed by its column's gatherer, and not once the whole stage has written a window. Many columns
/// keep the threads busy by themselves, and a window of them all would leave the cache.
constexpr bool is_fed_by_gatherer(size_t sink_inputs, size_t stage_columns) {
    return sink_inputs == 1 && stage_columns >= 32;
}

/// The columns of one sink are written in the same stage.
StagePlan plan_stages(const RowMerge& merge, const std::vector<OutputColumn>& output, const SinkInputs& sinks = {});

} // namespace parts
