#include "lib/rows/merge/row_merge.h"

#include "formats/base/workers.h"
#include "formats/storage/spill.h"
#include "lib/rows/merge/column_lane.h"
#include "lib/rows/merge/footprint.h"
#include "lib/rows/merge/granule_planner.h"
#include "lib/rows/merge/pipeline.h"
#include "lib/rows/merge/ttl.h"
#include "lib/rows/merge/ttl_rollup.h"
#include "lib/rows/merge/window_cutter.h"
#include "lib/rows/merge/window_rules.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <unordered_set>

namespace parts {
namespace {

constexpr size_t row_order_in_memory = 4 << 20;

class RowMerger {
public:
    RowMerger(const RowMerge& merge, PartWriter& writer)
        : merge_(merge), writer_(writer), footprint_(estimate_footprint(merge, writer.columns())),
          carried_(merging_columns(merge.table, merge.sources, merge.rule, writer.columns())),
          granules_(merge.table, merge.granules), saved_order_(merge.scratch + "/row_order", row_order_in_memory) {
        for (const Part* source : merge.sources)
            source_row_bytes_.push_back(row_bytes(*source));
        if (merge.rule.expire_at && has_group_by_ttl(merge.table))
            rollup_.emplace(merge.table, *merge.rule.expire_at);
    }

    Part run() {
        std::unordered_map<std::string_view, size_t> places;
        for (const std::string& name : carried_)
            places.emplace(name, places.size());
        std::vector<LanePlan> now;
        std::vector<size_t> later;
        for (size_t column = 0; column < writer_.columns().size(); ++column) {
            const auto place = places.find(writer_.columns()[column].name);
            if (place != places.end())
                now.push_back({column, place->second});
            else if (merge_.vertical)
                later.push_back(column);
            else
                now.push_back({column, std::nullopt});
        }
        merge_windows(now, !later.empty());
        gather_columns(later);
        return granules_.finish(writer_);
    }

private:
    struct LanePlan {
        size_t column;
        std::optional<size_t> carried;
    };

    /// All of a horizontal merge, and the first stage of a vertical one.
    void merge_windows(const std::vector<LanePlan>& plans, bool saves_order) {
        std::vector<std::unique_ptr<ColumnLane>> lanes(plans.size());
        parallel_for(plans.size(), [&](size_t i) {
            lanes[i] = std::make_unique<ColumnLane>(merge_, writer_, plans[i].column, plans[i].carried);
        });
        const WindowRules rules(merge_, carried_);
        WindowCutter cutter(merge_, carried_, footprint_.window_rows, rules.needs_whole_groups());
        run_pipeline({.cut = [&] { return cutter.next(); },
                      .order = [&](Window& window) { rules.apply(window); },
                      .place = [&](Window& window) { place(window, saves_order); },
                      .lanes = lanes.size(),
                      .write = [&](size_t lane, const Window& window) { lanes[lane]->write(window); }});
        parallel_for(lanes.size(), [&](size_t i) { std::exchange(lanes[i], nullptr)->finish(); });
    }

    /// The second stage of a vertical merge: one column for each thread, the largest first.
    void gather_columns(std::vector<size_t> columns) {
        std::ranges::stable_sort(columns, std::greater(), [&](size_t i) { return footprint_.column_row_bytes[i]; });
        parallel_for(columns.size(), [&](size_t i) {
            ColumnLane lane(merge_, writer_, columns[i], std::nullopt);
            Bytes saved;
            Window window;
            for (const Spill::Record record : saved_windows_) {
                saved_order_.read(record, saved);
                load_order(view(saved), window);
                lane.write(window);
            }
            lane.finish();
        });
    }

    void place(Window& window, bool saves_order) {
        if (rollup_ && merge_.rule.expire_at) {
            window.carried = rollup_->apply(window.carried, window.is_last);
            reset_expired_values(merge_.table, window.carried, *merge_.rule.expire_at);
            window.rows = window.carried.rows;
            window.keeps_input = false;
        }
        window.copied = copyable_granules(window);
        is_copying_ = window.copied.has_value();
        if (const auto& copied = window.copied)
            window.granule_starts = granules_.add_granules(window.carried, *merge_.sources[window.slices[0].source],
                                                           copied->first, copied->last);
        else
            window.granule_starts = granules_.add(window.carried, mean_row_bytes(window));
        if (saves_order) {
            Bytes saved;
            save_order(window, saved);
            saved_windows_.push_back(saved_order_.add(view(saved)));
        }
    }

    [[nodiscard]] double mean_row_bytes(const Window& window) const {
        double bytes = 0;
        double rows = 0;
        for (const Slice& slice : window.slices) {
            bytes += source_row_bytes_[slice.source] * static_cast<double>(slice.rows);
            rows += static_cast<double>(slice.rows);
        }
        return bytes / std::max(rows, 1.0);
    }

    /// A copy ends the open granule early, so only a long stretch starts one.
    [[nodiscard]] std::optional<CopiedGranules> copyable_granules(const Window& window) const {
        if (!merge_.may_copy || !window.keeps_input || window.slices.size() != 1)
            return std::nullopt;
        const Slice& slice = window.slices[0];
        const Part& source = *merge_.sources[slice.source];
        if (source.is_compact() || source.pending || (!is_copying_ && slice.rows < footprint_.window_rows / 2))
            return std::nullopt;
        const std::vector<uint64_t>& starts = source.granule_starts;
        const auto first = std::ranges::lower_bound(starts, slice.begin);
        const auto last = std::ranges::lower_bound(starts, slice.begin + slice.rows);
        const auto odd_size = [&](uint64_t a, uint64_t b) { return a == b || b - a > merge_.granules.rows; };
        if (*first != slice.begin || *last != slice.begin + slice.rows ||
            std::adjacent_find(first, last + 1, odd_size) != last + 1)
            return std::nullopt;
        return CopiedGranules{static_cast<uint64_t>(first - starts.begin()),
                              static_cast<uint64_t>(last - starts.begin())};
    }

    const RowMerge& merge_;
    PartWriter& writer_;
    MergeFootprint footprint_;
    std::vector<std::string> carried_;
    std::vector<double> source_row_bytes_;
    GranulePlanner granules_;
    std::optional<TtlRollup> rollup_;
    bool is_copying_ = false;
    Spill saved_order_;
    std::vector<Spill::Record> saved_windows_;
};

} // namespace

bool needs_whole_rows(const TableDefinition& table, const RowRule& rule) {
    return rule.combines_rows() || !rule.deduplicate_by.empty() || (rule.expire_at && has_group_by_ttl(table));
}

std::vector<std::string> merging_columns(const TableDefinition& table, const Sources& sources, const RowRule& rule,
                                         const std::vector<OutputColumn>& output) {
    std::vector<std::string> names;
    std::unordered_set<std::string> known;
    const auto add = [&](const std::string& name) {
        if (!name.empty() && known.insert(name).second)
            names.push_back(name);
    };
    if (needs_whole_rows(table, rule))
        for (const OutputColumn& column : output)
            add(column.name);
    std::ranges::for_each(table.sorting_key.columns, add, &NameAndType::name);
    if (rule.engine != Engine::ordinary)
        std::ranges::for_each(std::array{table.engine.sign, table.engine.version, table.engine.is_deleted}, add);
    if (rule.expire_at)
        std::ranges::for_each(ttl_columns(table), add);
    if (std::ranges::any_of(sources, [](const Part* source) { return has_row_mask(*source); }))
        add(std::string(row_exists_column));
    return names;
}

Part merge_rows(const RowMerge& merge, PartWriter& writer) {
    return RowMerger(merge, writer).run();
}

} // namespace parts
