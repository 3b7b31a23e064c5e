#include "lib/merge/algorithm/stage.h"

#include "formats/base/workers.h"
#include "lib/merge/algorithm/column_gatherer.h"

#include <algorithm>

namespace parts {
namespace {

/// A sink, with the places of its inputs among the stage's columns.
struct WiredSink {
    SinkFeed* sink;
    std::vector<size_t> columns;
};

struct StageColumn {
    std::string_view name;
    std::vector<WiredSink> own_sinks; ///< Fed as soon as the column has written a window.
    bool is_merging = false;
    bool feeds_late_sink = false;
    SinkNeed need = SinkNeed::nothing;
    std::unique_ptr<ColumnGatherer> gatherer;
};

class StageRun {
public:
    StageRun(const RowMerge& merge, const PartOutput& output, const MergeStage& stage)
        : stage_(stage), columns_(stage.columns.size()) {
        for (size_t i = 0; i < columns_.size(); ++i)
            columns_[i].name = output.writer.columns()[stage.columns[i].column].name;
        wire_sinks();
        std::unordered_map<std::string_view, size_t> merging;
        for (const std::string& name : stage.merging)
            merging.emplace(name, merging.size());
        parallel_for(columns_.size(), [&](size_t i) {
            const auto place = merging.find(columns_[i].name);
            columns_[i].is_merging = place != merging.end();
            columns_[i].gatherer = std::make_unique<ColumnGatherer>(
                merge, output.writer, &output.structures, stage.columns[i].column, stage.columns[i].path_group,
                place != merging.end() ? std::optional(place->second) : std::nullopt, columns_[i].need);
        });
    }

    void run(Pipeline windows) {
        windows.place = [&, place = std::move(windows.place)](Window& window) {
            place(window);
            window.gathered.resize(columns_.size());
        };
        windows.consumers = columns_.size();
        windows.late_consumers = late_sinks_.size();
        windows.consume = [&](size_t consumer, Window& window) {
            if (consumer < columns_.size())
                write_column(consumer, window);
            else
                feed(late_sinks_[consumer - columns_.size()], window);
        };
        windows.takes_rows_from_window = [&](size_t i) { return i >= columns_.size() || columns_[i].is_merging; };
        run_pipeline(windows);
        parallel_for(columns_.size(), [&](size_t i) { std::exchange(columns_[i].gatherer, nullptr)->finish(); });
        parallel_for(stage_.sinks.size(), [&](size_t i) { stage_.sinks[i]->finish(); });
    }

private:
    void wire_sinks() {
        std::unordered_map<std::string_view, size_t> place_of;
        for (size_t i = 0; i < columns_.size(); ++i)
            place_of.emplace(columns_[i].name, i);
        for (SinkFeed* sink : stage_.sinks) {
            const bool is_late = !is_fed_by_gatherer(sink->inputs().size(), columns_.size());
            const SinkNeed need = sink->ignores_order() ? SinkNeed::any_order : SinkNeed::result_order;
            WiredSink wired{sink};
            for (const std::string& name : sink->inputs()) {
                StageColumn& column = columns_[wired.columns.emplace_back(place_of.at(name))];
                column.need = std::max(column.need, need);
                column.feeds_late_sink |= is_late;
            }
            (is_late ? late_sinks_ : columns_[wired.columns.front()].own_sinks).push_back(wired);
        }
    }

    void write_column(size_t i, Window& window) {
        window.gathered[i] = columns_[i].gatherer->write(window);
        for (const WiredSink& sink : columns_[i].own_sinks)
            feed(sink, window);
        if (!columns_[i].feeds_late_sink)
            window.gathered[i].reset();
    }

    void feed(const WiredSink& wired, const Window& window) const {
        Block rows{.rows = window.rows};
        for (const size_t i : wired.columns)
            rows.add(std::string(columns_[i].name), window.gathered[i]);
        wired.sink->add(rows, window.granule_starts);
    }

    const MergeStage& stage_;
    std::vector<StageColumn> columns_;
    std::vector<WiredSink> late_sinks_; ///< Fed once all columns have written a window.
};

} // namespace

void run_stage(const RowMerge& merge, const PartOutput& output, const MergeStage& stage, Pipeline windows) {
    StageRun(merge, output, stage).run(std::move(windows));
}

} // namespace parts
