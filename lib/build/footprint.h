#pragma once

#include "formats/part/part_writer.h"
#include "lib/rows/merge/merge_input.h"
#include "lib/rows/merge/row_merge.h"

// Which stage of a merge reads which column, and the memory that this takes. None of it depends on the threads.

namespace parts {

/// From this many on, the lanes keep the threads busy by themselves and a window of them all would leave the cache,
/// so each feeds the sinks that read it alone.
constexpr size_t many_lanes = 32;

/// What one lane writes.
struct LaneWork {
    size_t column = 0;
    ColumnShare share;
};

struct MergeStages {
    MergeColumns columns;
    std::vector<LaneWork> first;
    /// The lanes that wait for the second stage of a vertical merge, the largest first,
    std::vector<LaneWork> later;
    std::vector<uint64_t> later_bytes; ///< and the memory that each then takes.
    /// For each source, the most that its readers hold at a time.
    std::vector<uint64_t> source_bytes;
    uint64_t writer_bytes = 0; ///< Of the first stage.
    uint64_t window_bytes = 0; ///< The windows in flight on one thread.
};

/// The columns that one of `sink_inputs` lists are written in the same stage.
MergeStages plan_stages(const RowMerge& merge, const std::vector<OutputColumn>& output,
                        const std::vector<std::vector<std::string>>& sink_inputs = {});

} // namespace parts
