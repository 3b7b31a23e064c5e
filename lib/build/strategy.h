#pragma once

#include "lib/rows/merge/footprint.h"

namespace parts {

enum class Algorithm : uint8_t { automatic, horizontal, vertical };

/// How a merge will run. It follows from the inputs and the options, never from the machine.
struct Strategy {
    bool vertical = false;
    std::string reason;
    uint64_t source_budget = 0; ///< What the readers of one pass may hold. More sources merge in levels.
    uint64_t shared_bytes = 0;  ///< The memory needed whatever the number of threads,
    uint64_t thread_bytes = 0;  ///< and for each thread.
};

/// Refuses a vertical merge of rows that must be whole.
Strategy choose_strategy(const RowMerge& merge, const std::vector<OutputColumn>& columns, bool compact,
                         Algorithm wanted, std::optional<uint64_t> memory_limit);

/// The ends of consecutive groups of sources that can each be merged in one pass.
std::vector<size_t> group_sources(const std::vector<uint64_t>& source_bytes, uint64_t budget);

/// Runs `merge` with the strategy's algorithm, first merging groups of sources into scratch parts for as long as
/// there are too many. The rule applies in the last pass only, unless it gives the same result in stages.
Part merge_in_levels(RowMerge merge, const Strategy& strategy, bool rule_is_associative, PartFiles& files,
                     std::vector<OutputColumn> columns);

/// Lowers the number of threads to fit the limit, or refuses if one thread does not.
void fit_threads(uint64_t shared_bytes, uint64_t thread_bytes, std::optional<uint64_t> memory_limit);

} // namespace parts
