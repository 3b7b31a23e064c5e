#include "lib/build/footprint.h"

#include "lib/rows/merge/window_cutter.h"

#include <algorithm>
#include <unordered_set>

namespace parts {
namespace {

/// A window exists as it was read, joined, in order, and as blocks on their way to disk.
constexpr uint64_t window_copies = 3;

} // namespace

MergeStages plan_stages(const RowMerge& merge, const std::vector<std::string>& names,
                        const std::vector<std::vector<std::string>>& sink_inputs) {
    MergeStages stages{.columns = {.carried = merging_columns(merge.table, merge.sources, merge.rule, names)}};
    const std::unordered_set<std::string> carried(stages.columns.carried.begin(), stages.columns.carried.end());
    std::unordered_set<std::string> kept;
    for (const std::vector<std::string>& inputs : sink_inputs)
        if (!merge.vertical || inputs.size() > 1)
            kept.insert(inputs.begin(), inputs.end());
    std::vector<bool> waits(names.size());
    for (size_t i = 0; i < names.size(); ++i) {
        if (carried.contains(names[i]))
            continue;
        stages.columns.gathered.push_back(names[i]);
        if (kept.contains(names[i]))
            stages.columns.kept.push_back(names[i]);
        else if (merge.vertical)
            stages.later.push_back(i);
        waits[i] = merge.vertical && !kept.contains(names[i]);
    }

    std::vector<uint64_t> readers(names.size());
    std::vector<double> bytes(names.size());
    uint64_t all_bytes = 0;
    for (const Part* source : merge.sources) {
        const std::vector<ColumnFootprint> columns = column_footprints(*source, names);
        uint64_t together = 0;
        uint64_t alone = 0;
        for (size_t i = 0; i < names.size(); ++i) {
            readers[i] += columns[i].reader_bytes;
            bytes[i] += columns[i].row_bytes * static_cast<double>(source->rows);
            together += waits[i] ? 0 : columns[i].reader_bytes;
            alone = std::max(alone, columns[i].reader_bytes);
        }
        stages.source_bytes.push_back(std::max(together, alone));
        stages.writer_bytes = std::max(stages.writer_bytes, 2 * together);
        all_bytes += plain_bytes(*source);
    }
    stages.window_bytes = window_copies * std::min(all_bytes, WindowCutter::usual_window.bytes);
    std::ranges::stable_sort(stages.later, std::greater(), [&](size_t i) { return bytes[i]; });
    for (const size_t i : stages.later)
        stages.later_bytes.push_back(readers[i] + std::min(stages.window_bytes, static_cast<uint64_t>(bytes[i])));
    return stages;
}

} // namespace parts
