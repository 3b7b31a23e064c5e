#include "lib/merge/algorithm/strategy.h"

#include "formats/base/memory.h"
#include "lib/merge/algorithm/stage_plan.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

constexpr size_t max_fan_in = 128;
constexpr uint64_t named_horizontal_bytes = uint64_t{2} << 30;

/// Why ClickHouse would merge horizontally, in MergeTask's chooseMergeAlgorithm; empty if it would not.
std::string horizontal_reason(const RowMerge& merge, const std::vector<std::string>& columns, bool compact) {
    const TableSettings& settings = merge.table.settings;
    std::vector<std::string> merging = merging_columns(merge.table, merge.sources, merge.rule, columns);
    std::erase(merging, merged_source_column);
    const size_t gathered = columns.size() - std::min(columns.size(), merging.size());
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

Strategy choose_strategy(RowMerge merge, const PartRecipe& recipe, Algorithm wanted) {
    const bool whole_rows = needs_whole_rows(merge.table, merge.rule);
    if (whole_rows && wanted == Algorithm::vertical)
        throw Error::refused("this merge combines or compares whole rows, so it cannot be vertical",
                             "use --algorithm auto or --algorithm horizontal");
    const std::vector<std::string> names = names_of(recipe.columns);
    const uint64_t working_bytes = memory_budget().working_bytes();
    Strategy strategy{.vertical = wanted == Algorithm::vertical, .reason = "as asked"};
    if (wanted == Algorithm::automatic) {
        strategy.reason = whole_rows ? "whole rows are combined or compared"
                                     : horizontal_reason(merge, names, recipe.layout.marks.is_compact());
        strategy.vertical = strategy.reason.empty();
        if (strategy.vertical)
            strategy.reason = "many rows, and many columns outside the key";
        if (!strategy.vertical && !whole_rows && merge.table.settings.enable_vertical_merge_algorithm &&
            std::ranges::any_of(recipe.columns, [](const OutputColumn& column) { return column.path_groups > 1; }))
            strategy = {.vertical = true, .reason = "a JSON column has many paths"};
    }
    merge.vertical = strategy.vertical;
    StagePlan stages = plan_stages(merge, recipe.columns);
    if (const uint64_t bytes =
            costliest_group(stages.source_bytes, UINT64_MAX) + stages.writer_bytes + stages.window_bytes;
        wanted == Algorithm::automatic && !merge.vertical && !whole_rows && bytes > working_bytes) {
        strategy.vertical = merge.vertical = true;
        strategy.reason = "a horizontal merge would need about " + format_bytes(bytes);
        stages = plan_stages(merge, recipe.columns);
    }
    const uint64_t others = stages.writer_bytes + stages.window_bytes;
    // Whoever names the horizontal algorithm wants one pass, as far as the limit allows.
    const uint64_t room = wanted == Algorithm::horizontal
                              ? std::min(memory_budget().most_bytes(), named_horizontal_bytes)
                              : working_bytes;
    strategy.source_budget = std::max(room / 2, room - std::min(room, others));
    strategy.memory_bytes = costliest_group(stages.source_bytes, strategy.source_budget) + others;
    return strategy;
}

} // namespace parts
