#include "lib/build/merge_pass.h"

#include "formats/base/workers.h"
#include "formats/storage/spill.h"
#include "lib/build/column_lane.h"
#include "lib/build/footprint.h"
#include "lib/build/part_recipe.h"
#include "lib/rows/merge/pipeline.h"
#include "lib/rows/merge/window_merge.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t row_order_in_memory = 2 << 20;

/// The columns and the sinks that see the windows together.
class Stage {
public:
    Stage(const RowMerge& merge, const MergeTarget& target) : merge_(merge), target_(target) {}

    void add_column(LaneWork work, std::optional<size_t> carried) {
        columns_.push_back({work.column, work.share, carried});
    }
    void add_sink(SinkFeed& sink) { sinks_.push_back(&sink); }

    [[nodiscard]] bool has_sinks() const { return !sinks_.empty(); }

    /// `windows` has the stages that come before the lanes.
    void run(Pipeline windows) {
        const Wiring wiring = wire_sinks();
        std::vector<std::unique_ptr<ColumnLane>> lanes(columns_.size());
        parallel_for(lanes.size(), [&](size_t i) {
            const auto [column, share, carried] = columns_[i];
            lanes[i] = std::make_unique<ColumnLane>(merge_, target_.writer, &target_.structures, column, share, carried,
                                                    wiring.needs[i]);
        });
        windows.place = [&, place = std::move(windows.place)](Window& window) {
            place(window);
            window.gathered.resize(lanes.size());
        };
        windows.lanes = lanes.size();
        windows.late_lanes = wiring.late.size();
        windows.write = [&](size_t lane, Window& window) {
            if (lane >= lanes.size())
                return feed(wiring.late[lane - lanes.size()], window);
            window.gathered[lane] = lanes[lane]->write(window);
            for (const WiredSink& sink : wiring.own[lane])
                feed(sink, window);
            if (!wiring.is_kept[lane])
                window.gathered[lane].reset();
        };
        run_pipeline(windows);
        parallel_for(lanes.size(), [&](size_t i) { std::exchange(lanes[i], nullptr)->finish(); });
        parallel_for(sinks_.size(), [&](size_t i) { sinks_[i]->finish(); });
    }

private:
    struct Planned {
        size_t column;
        ColumnShare share;
        std::optional<size_t> carried;
    };
    struct WiredSink {
        SinkFeed* sink;
        std::vector<size_t> lanes;
    };
    struct Wiring {
        std::vector<std::vector<WiredSink>> own; ///< Those that each lane feeds itself.
        std::vector<WiredSink> late;             ///< Those that run once all lanes have written a window.
        std::vector<bool> is_kept;               ///< Whether one of those reads the lane.
        std::vector<SinkNeed> needs;
    };

    [[nodiscard]] const std::string& name_of(size_t lane) const {
        return target_.writer.columns()[columns_[lane].column].name;
    }

    [[nodiscard]] Wiring wire_sinks() const {
        std::unordered_map<std::string_view, size_t> lane_of;
        for (size_t lane = 0; lane < columns_.size(); ++lane)
            lane_of.emplace(name_of(lane), lane);
        Wiring wiring{.own = std::vector<std::vector<WiredSink>>(columns_.size()),
                      .is_kept = std::vector<bool>(columns_.size()),
                      .needs = std::vector<SinkNeed>(columns_.size())};
        for (SinkFeed* sink : sinks_) {
            WiredSink wired{sink};
            for (const std::string& name : sink->inputs())
                wired.lanes.push_back(lane_of.at(name));
            for (const size_t lane : wired.lanes)
                wiring.needs[lane] =
                    std::max(wiring.needs[lane], sink->ignores_order() ? SinkNeed::any_order : SinkNeed::result_order);
            if (wired.lanes.size() == 1 && columns_.size() >= many_lanes) {
                wiring.own[wired.lanes.front()].push_back(wired);
                continue;
            }
            for (const size_t lane : wired.lanes)
                wiring.is_kept[lane] = true;
            wiring.late.push_back(std::move(wired));
        }
        return wiring;
    }

    void feed(const WiredSink& wired, const Window& window) const {
        Block rows{.rows = window.rows};
        for (const size_t lane : wired.lanes)
            rows.add(name_of(lane), window.gathered[lane]);
        wired.sink->add(rows, window.granule_starts);
    }

    const RowMerge& merge_;
    const MergeTarget& target_;
    std::vector<Planned> columns_;
    std::vector<SinkFeed*> sinks_;
};

class MergePass {
public:
    MergePass(const RowMerge& merge, const MergeTarget& target)
        : merge_(merge), target_(target), saved_order_(target.scratch_file, row_order_in_memory) {}

    void run() {
        std::vector<std::vector<std::string>> sink_inputs;
        for (const SinkFeed& sink : target_.sinks)
            sink_inputs.push_back(sink.inputs());
        const std::vector<std::string> names = names_of(target_.writer.columns());
        const MergeStages stages = plan_stages(merge_, target_.writer.columns(), sink_inputs);

        Stage first(merge_, target_);
        std::vector<Stage> later(stages.later.size(), first);
        std::unordered_map<std::string_view, Stage*> stage_of;
        for (size_t i = 0; i < later.size(); ++i) {
            later[i].add_column(stages.later[i], std::nullopt);
            stage_of.emplace(names[stages.later[i].column], &later[i]);
        }
        std::unordered_map<std::string_view, size_t> places;
        for (const std::string& name : stages.columns.carried)
            places.emplace(name, places.size());
        for (const LaneWork& work : stages.first) {
            const auto place = places.find(names[work.column]);
            first.add_column(work, place != places.end() ? std::optional(place->second) : std::nullopt);
        }
        for (SinkFeed& sink : target_.sinks) {
            const auto own = sink.inputs().empty() ? stage_of.end() : stage_of.find(sink.inputs().front());
            (own != stage_of.end() ? *own->second : first).add_sink(sink);
        }
        merge_windows(first, stages.columns, !later.empty());
        parallel_within_budget(stages.later_bytes, [&](size_t i) { replay_windows(later[i]); });
    }

private:
    /// All of a horizontal merge, and the first stage of a vertical one.
    void merge_windows(Stage& stage, const MergeColumns& columns, bool saves_order) {
        const KeyColumns key(merge_.table.sorting_key, columns.carried);
        MergeInputs inputs;
        for (const Part* source : merge_.sources)
            inputs.push_back(part_input(*source, merge_.table, columns, key, merge_.may_copy));
        WindowMerge windows(merge_.table, merge_.rule, columns.carried, key, std::move(inputs));
        stage.run({.cut = [&] { return windows.cut(); },
                   .order = [&](Window& window) { windows.order(window); },
                   .place =
                       [&](Window& window) {
                           windows.conclude(window);
                           place(window);
                           if (saves_order)
                               save(window);
                       }});
    }

    /// The second stage of a vertical merge, for one column.
    void replay_windows(Stage& stage) const {
        Bytes saved;
        size_t next = 0;
        const auto load = [&]() -> std::unique_ptr<Window> {
            if (next == saved_windows_.size())
                return nullptr;
            auto window = std::make_unique<Window>();
            saved_order_.read(saved_windows_[next++], saved);
            load_order(view(saved), *window);
            return window;
        };
        stage.run({.cut = load, .order = [](Window&) {}, .place = [](Window&) {}, .may_share = stage.has_sinks()});
    }

    void place(Window& window) const {
        const Part* source = window.copied ? merge_.sources[window.slices.front().source] : nullptr;
        if (window.copied && (!window.keeps_input || !target_.granules.allows(*source, *window.copied)))
            window.copied.reset();
        if (window.copied)
            window.granule_starts = target_.granules.add_granules(window.carried, *source, *window.copied);
        else
            window.granule_starts = target_.granules.add(
                window.carried, window.plain_bytes / static_cast<double>(std::max<uint64_t>(window.slice_rows(), 1)));
    }

    void save(const Window& window) {
        Bytes saved;
        save_order(window, saved);
        saved_windows_.push_back(saved_order_.add(view(saved)));
    }

    const RowMerge& merge_;
    const MergeTarget& target_;
    Spill saved_order_;
    std::vector<Spill::Record> saved_windows_;
};

} // namespace

void write_merge(const RowMerge& merge, const MergeTarget& target) {
    MergePass(merge, target).run();
}

} // namespace parts
