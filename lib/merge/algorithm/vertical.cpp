// The vertical merge finds the order of the rows once, from few columns, and then applies it to one column at a time.
// It is MergeAlgorithm::Vertical in ClickHouse's MergeTask, and gives the same rows.
//
//   horizontal stage   Merge the merging columns (the sorting key, and what the engine's rule needs) as horizontal.cpp
//                      does, and save the row sources: for each window, which rows of which sources it took, in which
//                      order, and where granules start.
//   vertical stage     For each gathering column (every other one), read the row sources back, and gather the column's
//                      values in that order. No key is compared, and only that column's files are open.
//
// Memory therefore grows with the sources but not with the columns. Columns are independent in the second stage, so as
// many run side by side as the memory limit allows.
//
// A skip index or a projection needs its columns together. If it reads several, they join the horizontal stage. If it
// reads one, it is built while that column is gathered. Nothing is read twice.

#include "lib/merge/algorithm/vertical.h"

#include "formats/base/workers.h"
#include "formats/storage/spill.h"
#include "lib/merge/algorithm/horizontal.h"

namespace parts {
namespace {

/// What ClickHouse keeps in its temporary file rows_sources.
class RowSourcesFile {
public:
    explicit RowSourcesFile(std::string path) : spill_(std::move(path), bytes_in_memory) {}

    void add(const Window& window) {
        Bytes saved;
        save_order(window, saved);
        windows_.push_back(spill_.add(view(saved)));
    }

    /// Gives the windows in turn, and then null. Several readers may run at once, when all adding has ended.
    [[nodiscard]] std::function<std::unique_ptr<Window>()> reader() const {
        return [this, saved = Bytes(), next = size_t{0}]() mutable -> std::unique_ptr<Window> {
            if (next == windows_.size())
                return nullptr;
            auto window = std::make_unique<Window>();
            spill_.read(windows_[next++], saved);
            load_order(view(saved), *window);
            return window;
        };
    }

private:
    static constexpr size_t bytes_in_memory = 2 << 20;

    Spill spill_;
    std::vector<Spill::Record> windows_;
};

} // namespace

void merge_vertically(const RowMerge& merge, const PartOutput& output) {
    const StagePlan plan = plan_stages(merge, output.writer.columns(), inputs_of(output.sinks));
    MergeStage horizontal{.columns = plan.horizontal, .merging = plan.columns.merging};
    std::vector<MergeStage> vertical(plan.vertical.size());
    std::unordered_map<std::string_view, MergeStage*> stage_of;
    for (size_t i = 0; i < vertical.size(); ++i) {
        vertical[i].columns = {plan.vertical[i]};
        stage_of.emplace(output.writer.columns()[plan.vertical[i].column].name, &vertical[i]);
    }
    for (SinkFeed& sink : output.sinks) {
        const auto own = sink.inputs().empty() ? stage_of.end() : stage_of.find(sink.inputs().front());
        (own != stage_of.end() ? *own->second : horizontal).sinks.push_back(&sink);
    }

    RowSourcesFile row_sources(output.directory + "/row_order.spill");
    run_horizontal_stage(merge, output, plan.columns, horizontal, [&](const Window& window) {
        if (!vertical.empty())
            row_sources.add(window);
    });
    parallel_within_budget(plan.vertical_bytes, [&](size_t i) {
        run_stage(merge, output, vertical[i], {.cut = row_sources.reader(), .is_parallel = !vertical[i].sinks.empty()});
    });
}

} // namespace parts
