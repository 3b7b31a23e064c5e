#pragma once

#include "lib/build/part_recipe.h"

namespace parts {

enum class Algorithm : uint8_t { automatic, horizontal, vertical };

/// How a merge will run. It follows from the inputs, the options and the memory limit, never from the threads.
struct Strategy {
    bool vertical = false;
    std::string reason;
    uint64_t source_budget = 0; ///< What the readers of one pass may hold. More sources take several passes.
    uint64_t memory_bytes = 0;  ///< What it expects to need on one thread.
};

/// Refuses a vertical merge of rows that must be whole.
Strategy choose_strategy(RowMerge merge, const PartRecipe& recipe, Algorithm wanted);

/// The ends of consecutive groups of sources that can each be merged in one pass.
std::vector<size_t> group_sources(const std::vector<uint64_t>& source_bytes, uint64_t budget);

} // namespace parts
