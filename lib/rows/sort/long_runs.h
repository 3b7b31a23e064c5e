#pragma once

#include "lib/rows/sort/key_order.h"

#include <optional>

namespace parts {

/// What `order_by_key` gives, for sorted sequences that lie end to end and take turns in long runs, as series over time
/// do. It looks for the end of each run, and sorts nothing. `ends` has the end of each sequence.
/// Gives nothing if the runs are short, or if a sequence is not sorted.
std::optional<KeyOrder> merge_long_runs(const Key& key, std::span<const size_t> ends, bool find_groups);

} // namespace parts
