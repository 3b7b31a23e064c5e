#pragma once

#include "lib/rows/merge/merge_input.h"
#include "lib/rows/merge/row_merge.h"

// Which stage of a merge reads which column, and the memory that this takes. None of it depends on the threads.

namespace parts {

struct MergeStages {
    MergeColumns columns;
    /// The columns that wait for the second stage of a vertical merge, the largest first,
    std::vector<size_t> later;
    std::vector<uint64_t> later_bytes; ///< and the memory that each then takes.
    /// For each source, the most that its readers hold at a time.
    std::vector<uint64_t> source_bytes;
    uint64_t writer_bytes = 0; ///< Of the first stage.
    uint64_t window_bytes = 0; ///< The windows in flight on one thread.
};

/// `names` are the result's columns. The columns that one of `sink_inputs` lists are written in the same stage.
MergeStages plan_stages(const RowMerge& merge, const std::vector<std::string>& names,
                        const std::vector<std::vector<std::string>>& sink_inputs = {});

} // namespace parts
