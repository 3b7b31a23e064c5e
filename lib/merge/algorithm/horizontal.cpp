// The horizontal merge reads all columns of all sources in one pass. It is MergeAlgorithm::Horizontal in ClickHouse's
// MergeTask, and gives the same rows.
//
// Where ClickHouse picks one row at a time from a heap, this cuts the sources into windows: key ranges of some
// thousands of rows, which can be merged independently. Each window passes these steps, several windows at a time:
//
//   cut       Read the merging columns (the sorting key, and what the engine's rule needs) up to a key that all
//             sources have reached.
//   order     Sort the window's rows by key, and apply the engine's rule, deletes, TTL and deduplication. The result
//             is a list of row numbers.
//   place     Decide where granules start, and add to the primary index.
//   consume   For each column side by side: read the same rows, put them in the order of that list, and compress
//             them. Skip indexes and projections are fed from the result.
//
// Memory grows with sources times columns, since every reader is open at once. vertical.cpp avoids that.

#include "lib/merge/algorithm/horizontal.h"

#include "lib/rows/merge/window_merge.h"

#include <algorithm>

namespace parts {
namespace {

/// Granules that can be copied from a source keep their bounds.
void place_granules(const RowMerge& merge, GranulePlanner& granules, Window& window) {
    const Part* source = window.copied ? merge.sources[window.slices.front().source] : nullptr;
    if (window.copied && (!window.keeps_input || !granules.allows(*source, *window.copied)))
        window.copied.reset();
    const double row_bytes = window.plain_bytes / static_cast<double>(std::max<uint64_t>(window.slice_rows(), 1));
    window.granule_starts =
        window.copied ? granules.add_granules(window.merging, *source, *window.copied)
                      : granules.add(window.merging, row_bytes, window.merging_awaits_order ? &window.order : nullptr);
}

} // namespace

void run_horizontal_stage(const RowMerge& merge, const PartOutput& output, const MergeColumns& columns,
                          const MergeStage& stage, const std::function<void(const Window&)>& on_window) {
    const KeyColumns key(merge.table.sorting_key, columns.merging);
    MergeInputs inputs;
    for (const Part* source : merge.sources)
        inputs.push_back(part_input(*source, merge.table, columns, key, merge.may_copy));
    WindowMerge windows(merge.table, merge.rule, columns.merging, key, std::move(inputs),
                        output.directory + "/distinct.spill");
    const auto place = [&](Window& window) {
        windows.conclude(window);
        window.count_runs();
        place_granules(merge, output.granules, window);
        on_window(window);
    };
    run_stage(merge, output, stage,
              {.cut = [&] { return windows.cut(); },
               .order = [&](Window& window) { windows.order(window); },
               .place = place});
}

void merge_horizontally(const RowMerge& merge, const PartOutput& output) {
    const StagePlan plan = plan_stages(merge, output.writer.columns(), inputs_of(output.sinks));
    MergeStage stage{.columns = plan.horizontal, .merging = plan.columns.merging};
    for (SinkFeed& sink : output.sinks)
        stage.sinks.push_back(&sink);
    run_horizontal_stage(merge, output, plan.columns, stage, [](const Window&) {});
}

} // namespace parts
