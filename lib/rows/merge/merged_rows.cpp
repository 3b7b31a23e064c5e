#include "lib/rows/merge/merged_rows.h"

#include "lib/rows/merge/window_merge.h"

#include <algorithm>

namespace parts {
namespace {

class MergedRows final : public RowSource {
public:
    MergedRows(const TableDefinition& table, RowRule rule, std::vector<std::string> names,
               std::vector<std::string> merging)
        : table_(table), rule_(std::move(rule)), names_(std::move(names)), columns_{.merging = std::move(merging)},
          key_(table.sorting_key, columns_.merging) {}

    void add(const Part& part) { inputs_.push_back(part_input(part, table_, columns_, key_, false)); }
    void add(std::unique_ptr<RowSource> rows) { inputs_.push_back(stream_input(std::move(rows), &key_)); }

    std::optional<Block> next() override {
        if (!merge_)
            merge_.emplace(table_, rule_, columns_.merging, key_, std::move(inputs_), temporary_scratch_file());
        const std::unique_ptr<Window> window = merge_->cut();
        if (!window)
            return std::nullopt;
        merge_->order(*window);
        merge_->conclude(*window);
        window->arrange_merging();
        Block block{.rows = window->rows};
        for (const std::string& name : names_)
            block.add(name, window->merging.find(name));
        return block;
    }

private:
    const TableDefinition& table_;
    RowRule rule_;
    std::vector<std::string> names_;
    MergeColumns columns_;
    KeyColumns key_;
    MergeInputs inputs_;
    std::optional<WindowMerge> merge_;
};

} // namespace

std::unique_ptr<RowSource> merge_parts(const TableDefinition& table, RowRule rule, const Sources& sources,
                                       std::vector<std::string> names) {
    std::vector<std::string> merging = merging_columns(table, sources, rule, names);
    for (const std::string& name : names)
        if (std::ranges::find(merging, name) == merging.end())
            merging.push_back(name);
    auto rows = std::make_unique<MergedRows>(table, std::move(rule), std::move(names), std::move(merging));
    for (const Part* source : sources)
        rows->add(*source);
    return rows;
}

std::unique_ptr<RowSource> apply_rule(const TableDefinition& table, RowRule rule, std::vector<std::string> names,
                                      std::unique_ptr<RowSource> sorted, const std::vector<std::string>& given) {
    auto rows = std::make_unique<MergedRows>(table, std::move(rule), names, given.empty() ? names : given);
    rows->add(std::move(sorted));
    return rows;
}

} // namespace parts
