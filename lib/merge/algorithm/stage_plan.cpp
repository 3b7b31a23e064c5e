#include "lib/merge/algorithm/stage_plan.h"

#include "lib/build/part_recipe.h"
#include "lib/rows/merge/window_cutter.h"

#include <algorithm>
#include <unordered_set>

namespace parts {
namespace {

/// A window exists as it was read, joined, in order, and as blocks on their way to disk.
constexpr uint64_t window_copies = 3;

} // namespace

SinkInputs inputs_of(std::span<const SinkFeed> sinks) {
    SinkInputs inputs;
    for (const SinkFeed& sink : sinks)
        inputs.push_back(sink.inputs());
    return inputs;
}

StagePlan plan_stages(const RowMerge& merge, const std::vector<OutputColumn>& output, const SinkInputs& sinks) {
    const std::vector<std::string> names = names_of(output);
    StagePlan stages{.columns = {.merging = merging_columns(merge.table, merge.sources, merge.rule, names)}};
    const std::unordered_set<std::string> merging(stages.columns.merging.begin(), stages.columns.merging.end());
    std::unordered_set<std::string> kept;
    std::unordered_set<std::string> undivided = merging;
    for (const std::vector<std::string>& inputs : sinks) {
        undivided.insert(inputs.begin(), inputs.end());
        if (inputs.size() > 1 || (!merge.vertical && !is_fed_by_gatherer(inputs.size(), names.size())))
            kept.insert(inputs.begin(), inputs.end());
    }
    std::vector<bool> is_vertical(names.size());
    std::vector<size_t> groups(names.size());
    for (size_t i = 0; i < names.size(); ++i) {
        const bool is_gathered = !merging.contains(names[i]);
        if (is_gathered)
            stages.columns.gathering.push_back(names[i]);
        if (is_gathered && kept.contains(names[i]))
            stages.columns.kept.push_back(names[i]);
        is_vertical[i] = is_gathered && merge.vertical && !kept.contains(names[i]);
        groups[i] = undivided.contains(names[i]) ? 1 : output[i].path_groups;
        for (size_t group = 0; group < groups[i]; ++group)
            (is_vertical[i] ? stages.vertical : stages.horizontal).push_back({i, {group, groups[i]}});
    }

    std::vector<uint64_t> readers(names.size());
    std::vector<double> bytes(names.size());
    uint64_t all_bytes = 0;
    for (const Part* source : merge.sources) {
        const std::vector<ColumnFootprint> columns = column_footprints(*source, names);
        uint64_t together = 0;
        uint64_t alone = 0;
        for (size_t i = 0; i < names.size(); ++i) {
            readers[i] += columns[i].reader_bytes / groups[i];
            bytes[i] += columns[i].row_bytes * static_cast<double>(source->rows);
            together += is_vertical[i] ? 0 : columns[i].reader_bytes;
            alone = std::max(alone, columns[i].reader_bytes / groups[i]);
        }
        stages.source_bytes.push_back(std::max(together, alone));
        stages.writer_bytes = std::max(stages.writer_bytes, 2 * together);
        all_bytes += plain_bytes(*source);
    }
    stages.window_bytes = window_copies * std::min(all_bytes, WindowCutter::usual_window.bytes);
    std::ranges::stable_sort(stages.vertical, std::greater(),
                             [&](const ColumnTask& task) { return bytes[task.column]; });
    for (const auto& [i, group] : stages.vertical)
        stages.vertical_bytes.push_back(readers[i] +
                                        std::min(stages.window_bytes, static_cast<uint64_t>(bytes[i])) / group.count);
    return stages;
}

} // namespace parts
