#include "lib/rows/merge/window_rules.h"

#include "lib/rows/combine/duplicates.h"
#include "lib/rows/merge/row_selection.h"
#include "lib/rows/merge/ttl.h"

#include <algorithm>

namespace parts {
namespace {

void apply_hidden_columns(const Block& input, KeyOrder& order, bool starts_with_first_of_group) {
    if (const ColumnPtr exists = input.find(row_exists_column))
        drop_deleted(order, *exists);
    const ColumnPtr sources = input.find(merged_source_column);
    if (sources && starts_with_first_of_group && !order.starts_group.empty())
        split_within_merged_sources(order, *sources);
}

} // namespace

void narrow_window(Window& window, std::span<const uint8_t> keep) {
    if (std::ranges::count(keep, 0) == 0)
        return;
    Buffer<uint32_t> kept;
    for (uint32_t row = 0; row < keep.size(); ++row)
        if (keep[row] != 0)
            kept.push_back(row);
    for (ColumnPtr& column : window.merging.columns)
        column = std::make_shared<const Column>(take(*column, kept));
    // A window of combined rows has no order, and needs none: all its columns are merging columns.
    if (!window.order.empty())
        for (uint32_t& row : kept)
            row = window.order[row];
    window.rows = window.merging.rows = kept.size();
    window.order = std::move(kept);
    window.keeps_input = false;
}

WindowRules::WindowRules(const TableDefinition& table, const RowRule& rule, const std::vector<std::string>& columns)
    : table_(table), rule_(rule) {
    if (rule.combines_rows())
        combiner_.emplace(table, rule.engine, columns);
}

bool WindowRules::sees_groups() const {
    return rule_.works_by_key() && !(combiner_ && table_.sorting_key.empty());
}

EqualKeys WindowRules::equal_keys() const {
    return sees_groups() || !rule_.deduplicate_by.empty() ? EqualKeys::come_in_pieces : EqualKeys::may_split;
}

void WindowRules::apply_engine(Window& window, KeyOrder order) const {
    const RowRule& rule = rule_;
    // Without a key, the combining engines take each row for a group of its own.
    if (combiner_ && table_.sorting_key.empty())
        std::ranges::fill(order.starts_group, 1);
    apply_hidden_columns(window.merging, order, true);

    if (combiner_) {
        window.merging = combiner_->combine(window.merging, order);
        window.rows = window.merging.rows;
        return;
    }
    window.order = rule.works_by_key() ? select_rows(table_, rule, window.merging, order) : std::move(order.rows);
    window.keeps_input = window.order.size() == window.rows && std::ranges::is_sorted(window.order);
    window.merging_awaits_order = !window.keeps_input;
    const bool drops_rows = std::exchange(window.rows, window.order.size()) != window.order.size();
    const bool reads_result = !rule.deduplicate_by.empty() || rule.expire_at || rule.engine == Engine::graphite;
    if (drops_rows || reads_result)
        window.arrange_merging();
}

void WindowRules::deduplicate(Window& window) const {
    if (!rule_.deduplicate_by.empty())
        narrow_window(window, first_of_duplicates(table_, window.merging, rule_.deduplicate_by));
}

void WindowRules::apply(Window& window, KeyOrder order) const {
    apply_engine(window, std::move(order));
    deduplicate(window);
    if (rule_.expire_at && rule_.engine != Engine::graphite)
        expire(window, *rule_.expire_at);
}

void WindowRules::fold(Window& window) {
    if (sees_groups())
        fold_engine(window);
    else
        apply_engine(window, order_by_key({}, window.rows, combiner_.has_value()));
    deduplicate(window);
}

void WindowRules::fold_engine(Window& window) {
    const bool is_last = window.piece == GroupPiece::last;
    Block input = std::move(window.merging);
    if (const size_t held = held_.rows; held != 0)
        input = join_ranges({{std::move(held_), 0, held}, {input, 0, input.rows}});
    KeyOrder order = order_by_key({}, input.rows, true);
    apply_hidden_columns(input, order, selection_.held.size() <= 1 && selection_.balance == 0);

    if (combiner_) {
        if (!combination_)
            combination_ = combiner_->open_group();
        combination_->add(input, order.rows);
        window.merging = is_last ? std::exchange(combination_, nullptr)->finish() : take(input, {});
    } else {
        window.order = select_from_piece(table_, rule_, input, order, is_last, selection_);
        window.held = selection_.held;
        held_ = take(input, window.held);
        window.merging = take(input, window.order);
    }
    window.rows = window.merging.rows;
}

void WindowRules::expire(Window& window, int64_t now) const {
    Buffer<uint8_t> keep = surviving_rows(table_, window.merging, now);
    if (rule_.expire_all)
        std::ranges::fill(keep, 0);
    narrow_window(window, keep);
    if (has_group_by_ttl(table_))
        return;
    const std::vector<ColumnPtr> before = window.merging.columns;
    reset_expired_values(table_, window.merging, now);
    window.keeps_input = window.keeps_input && before == window.merging.columns;
}

} // namespace parts
