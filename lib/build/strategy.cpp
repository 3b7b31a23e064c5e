#include "lib/build/strategy.h"

#include "formats/base/workers.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

constexpr size_t max_fan_in = 128;
/// Without a limit, `auto` merges horizontally up to this much, and a pass reads sources up to these amounts.
constexpr uint64_t default_horizontal_bytes = 40 << 20;
constexpr uint64_t default_source_budget = 96 << 20;
constexpr uint64_t named_horizontal_source_budget = uint64_t{2} << 30;
/// The row order and the blocks of a compact part, as far as they stay in memory.
constexpr uint64_t spill_bytes = 8 << 20;

/// Why ClickHouse would merge horizontally; empty if it would not.
std::string horizontal_reason(const RowMerge& merge, const std::vector<OutputColumn>& columns, bool compact) {
    const TableSettings& settings = merge.table.settings;
    const size_t merging = merging_columns(merge.table, merge.sources, merge.rule, columns).size();
    const size_t gathered = columns.size() - std::min(columns.size(), merging);
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (const Part* source : merge.sources) {
        rows += source->rows;
        bytes += plain_bytes(*source);
    }
    if (!settings.enable_vertical_merge_algorithm)
        return "enable_vertical_merge_algorithm is off";
    if (compact)
        return "the result is compact";
    if (const uint64_t least = settings.vertical_merge_algorithm_min_columns_to_activate; gathered < least)
        return fmt::format("{} outside the key, fewer than {}", counted(gathered, "column"), least);
    if (const uint64_t least = settings.vertical_merge_algorithm_min_rows_to_activate; rows < least)
        return fmt::format("{}, fewer than {}", counted(rows, "row"), format_count(least));
    if (bytes < settings.vertical_merge_algorithm_min_bytes_to_activate)
        return "fewer bytes than vertical_merge_algorithm_min_bytes_to_activate";
    if (!settings.allow_vertical_merges_from_compact_to_wide_parts &&
        std::ranges::any_of(merge.sources, &Part::is_compact))
        return "allow_vertical_merges_from_compact_to_wide_parts is off";
    if (merge.sources.size() >= max_fan_in)
        return "more than 127 sources";
    return merge.rule.cleanup ? "--cleanup was asked for" : "";
}

uint64_t costliest_group(const std::vector<uint64_t>& source_bytes, uint64_t budget) {
    uint64_t most = 0;
    auto begin = source_bytes.begin();
    for (const size_t count : group_sources(source_bytes, budget)) {
        const auto end = source_bytes.begin() + static_cast<ptrdiff_t>(count);
        most = std::max(most, std::reduce(std::exchange(begin, end), end));
    }
    return most;
}

} // namespace

std::vector<size_t> group_sources(const std::vector<uint64_t>& source_bytes, uint64_t budget) {
    std::vector<size_t> ends;
    size_t count = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < source_bytes.size(); ++i) {
        if (count == max_fan_in || (count >= 2 && bytes + source_bytes[i] > budget)) {
            ends.push_back(i);
            count = bytes = 0;
        }
        ++count;
        bytes += source_bytes[i];
    }
    ends.push_back(source_bytes.size());
    return ends;
}

Strategy choose_strategy(const RowMerge& merge, const std::vector<OutputColumn>& columns, bool compact,
                         Algorithm wanted, std::optional<uint64_t> memory_limit) {
    const bool whole_rows = needs_whole_rows(merge.table, merge.rule);
    if (whole_rows && wanted == Algorithm::vertical)
        throw Error::refused("this merge combines or compares whole rows, so it cannot be vertical",
                             "use --algorithm auto or --algorithm horizontal");
    const MergeFootprint footprint = estimate_footprint(merge, columns);
    Strategy strategy{.vertical = wanted == Algorithm::vertical, .reason = "as asked"};
    strategy.source_budget = wanted == Algorithm::horizontal ? named_horizontal_source_budget : default_source_budget;
    if (memory_limit)
        strategy.source_budget = *memory_limit / 4;
    const uint64_t horizontal_bytes =
        costliest_group(footprint.horizontal_source_bytes, UINT64_MAX) + footprint.horizontal_writer_bytes;
    if (wanted == Algorithm::automatic) {
        strategy.reason =
            whole_rows ? "whole rows are combined or compared" : horizontal_reason(merge, columns, compact);
        strategy.vertical = strategy.reason.empty();
        if (strategy.vertical) {
            strategy.reason = "many rows, and many columns outside the key";
        } else if (!whole_rows &&
                   horizontal_bytes > (memory_limit ? strategy.source_budget : default_horizontal_bytes)) {
            strategy.vertical = true;
            strategy.reason = "a horizontal merge would need about " + format_bytes(horizontal_bytes);
        }
    }
    strategy.shared_bytes = spill_bytes;
    strategy.thread_bytes = footprint.thread_bytes;
    const std::vector<uint64_t>& sources =
        strategy.vertical ? footprint.vertical_source_bytes : footprint.horizontal_source_bytes;
    const uint64_t readers = costliest_group(sources, strategy.source_budget);
    // Each thread reads all sources for its own column, or its own group of sources.
    const bool in_levels = group_sources(sources, strategy.source_budget).size() > 1;
    (strategy.vertical || in_levels ? strategy.thread_bytes : strategy.shared_bytes) += readers;
    if (!strategy.vertical)
        (in_levels ? strategy.thread_bytes : strategy.shared_bytes) += footprint.horizontal_writer_bytes;
    return strategy;
}

void fit_threads(uint64_t shared_bytes, uint64_t thread_bytes, std::optional<uint64_t> memory_limit) {
    if (!memory_limit)
        return;
    const uint64_t fixed = peak_memory_bytes() + shared_bytes;
    if (fixed + thread_bytes > *memory_limit)
        throw Error::refused(fmt::format("this needs about {}, more than the --memory-limit of {}",
                                         format_bytes(fixed + thread_bytes), format_bytes(*memory_limit)),
                             "raise the limit, or work on fewer parts or one --partition at a time");
    set_thread_count(std::min<uint64_t>(thread_count(), (*memory_limit - fixed) / std::max<uint64_t>(thread_bytes, 1)));
}

} // namespace parts
