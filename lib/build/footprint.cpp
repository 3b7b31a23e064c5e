#include "lib/build/footprint.h"

#include "lib/build/part_recipe.h"
#include "lib/rows/merge/window_cutter.h"

#include <algorithm>
#include <unordered_set>

namespace parts {
namespace {

/// A window exists as it was read, joined, in order, and as blocks on their way to disk.
constexpr uint64_t window_copies = 3;

} // namespace

MergeStages plan_stages(const RowMerge& merge, const std::vector<OutputColumn>& output,
                        const std::vector<std::vector<std::string>>& sink_inputs) {
    const std::vector<std::string> names = names_of(output);
    MergeStages stages{.columns = {.carried = merging_columns(merge.table, merge.sources, merge.rule, names)}};
    const std::unordered_set<std::string> carried(stages.columns.carried.begin(), stages.columns.carried.end());
    std::unordered_set<std::string> kept;
    std::unordered_set<std::string> undivided = carried;
    for (const std::vector<std::string>& inputs : sink_inputs) {
        undivided.insert(inputs.begin(), inputs.end());
        if (inputs.size() > 1 || (!merge.vertical && names.size() < many_lanes))
            kept.insert(inputs.begin(), inputs.end());
    }
    std::vector<bool> waits(names.size());
    std::vector<size_t> shares(names.size());
    for (size_t i = 0; i < names.size(); ++i) {
        const bool is_gathered = !carried.contains(names[i]);
        if (is_gathered)
            stages.columns.gathered.push_back(names[i]);
        if (is_gathered && kept.contains(names[i]))
            stages.columns.kept.push_back(names[i]);
        waits[i] = is_gathered && merge.vertical && !kept.contains(names[i]);
        shares[i] = undivided.contains(names[i]) ? 1 : output[i].shares;
        for (size_t share = 0; share < shares[i]; ++share)
            (waits[i] ? stages.later : stages.first).push_back({i, {share, shares[i]}});
    }

    std::vector<uint64_t> readers(names.size());
    std::vector<double> bytes(names.size());
    uint64_t all_bytes = 0;
    for (const Part* source : merge.sources) {
        const std::vector<ColumnFootprint> columns = column_footprints(*source, names);
        uint64_t together = 0;
        uint64_t alone = 0;
        for (size_t i = 0; i < names.size(); ++i) {
            readers[i] += columns[i].reader_bytes / shares[i];
            bytes[i] += columns[i].row_bytes * static_cast<double>(source->rows);
            together += waits[i] ? 0 : columns[i].reader_bytes;
            alone = std::max(alone, columns[i].reader_bytes / shares[i]);
        }
        stages.source_bytes.push_back(std::max(together, alone));
        stages.writer_bytes = std::max(stages.writer_bytes, 2 * together);
        all_bytes += plain_bytes(*source);
    }
    stages.window_bytes = window_copies * std::min(all_bytes, WindowCutter::usual_window.bytes);
    std::ranges::stable_sort(stages.later, std::greater(), [&](const LaneWork& lane) { return bytes[lane.column]; });
    for (const auto& [i, share] : stages.later)
        stages.later_bytes.push_back(readers[i] +
                                     std::min(stages.window_bytes, static_cast<uint64_t>(bytes[i])) / share.count);
    return stages;
}

} // namespace parts
