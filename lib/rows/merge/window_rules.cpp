#include "lib/rows/merge/window_rules.h"

#include "lib/rows/combine/duplicates.h"
#include "lib/rows/merge/row_selection.h"
#include "lib/rows/merge/ttl.h"
#include "lib/rows/merge/window_cutter.h"

#include <algorithm>

namespace parts {
namespace {

bool rule_sees_groups(const TableDefinition& table, const RowRule& rule) {
    // Without a key, the combining engines take each row for a group of its own.
    const bool lone_rows = rule.combines_rows() && table.sorting_key.empty() && !rule.single_group;
    return (rule.engine != Engine::ordinary && !lone_rows) || !rule.deduplicate_by.empty();
}

/// Keeps the result rows whose byte is not zero.
void narrow_window(Window& window, std::span<const uint8_t> keep) {
    if (std::ranges::count(keep, 0) == 0)
        return;
    Buffer<uint32_t> kept;
    for (uint32_t row = 0; row < keep.size(); ++row)
        if (keep[row] != 0)
            kept.push_back(row);
    for (ColumnPtr& column : window.carried.columns)
        column = std::make_shared<const Column>(take(*column, kept));
    // A window of combined rows has no order, and needs none: it carries every column.
    for (size_t i = 0; !window.order.empty() && i < kept.size(); ++i)
        kept[i] = window.order[kept[i]];
    window.rows = window.carried.rows = kept.size();
    window.order = std::move(kept);
    window.keeps_input = false;
}

} // namespace

WindowRules::WindowRules(const RowMerge& merge, const std::vector<std::string>& columns)
    : merge_(merge), grouped_(rule_sees_groups(merge.table, merge.rule)) {
    if (merge.rule.combines_rows())
        combiner_.emplace(merge.table, merge.rule.engine, columns);
}

KeyOrder WindowRules::verified_order(const Window& window) const {
    Key key;
    for (size_t i = 0; i < window.keys.size(); ++i)
        key.push_back({window.keys[i].get(), merge_.table.sorting_key.descending[i]});
    KeyOrder order = order_by_key(key, window.rows, merge_.rule.engine != Engine::ordinary);
    if (combiner_ && key.empty() && !merge_.rule.single_group)
        std::ranges::fill(order.starts_group, 1);

    // The sort is stable, so a source is sorted exactly if each of its rows comes after the one before.
    Buffer<uint8_t> is_due;
    is_due.append_zeros(window.rows + 1);
    uint8_t* due = is_due.data();
    size_t start = 0;
    for (const Slice& slice : window.slices)
        due[std::exchange(start, start + slice.rows)] = 1;
    for (const uint32_t row : order.rows) {
        if (due[row] == 0) [[unlikely]] {
            auto slice = window.slices.begin();
            for (size_t end = slice->rows; end <= row; end += slice->rows)
                ++slice;
            throw unsorted_source(*merge_.sources[slice->source]);
        }
        due[row + 1] = 1;
    }
    return order;
}

void WindowRules::apply(Window& window) const {
    const RowRule& rule = merge_.rule;
    KeyOrder order = verified_order(window);
    window.keys.clear();
    if (const ColumnPtr exists = window.carried.find(row_exists_column))
        drop_deleted(order, *exists);

    if (combiner_) {
        window.carried = combiner_->combine(window.carried, order);
    } else {
        window.order = rule.engine == Engine::ordinary ? std::move(order.rows)
                                                       : select_rows(merge_.table, rule, window.carried, order);
        window.keeps_input = window.order.size() == window.rows && std::ranges::is_sorted(window.order);
        window.carried.rows = window.order.size();
        if (!window.keeps_input)
            for (ColumnPtr& column : window.carried.columns)
                column = std::make_shared<const Column>(take(*column, window.order));
    }
    window.rows = window.carried.rows;

    if (!rule.deduplicate_by.empty())
        narrow_window(window, first_of_duplicates(merge_.table, window.carried, rule.deduplicate_by));
    if (rule.expire_at)
        expire(window, *rule.expire_at);
}

void WindowRules::expire(Window& window, int64_t now) const {
    Buffer<uint8_t> keep = surviving_rows(merge_.table, window.carried, now);
    if (merge_.rule.expire_all)
        std::ranges::fill(keep, 0);
    narrow_window(window, keep);
    if (has_group_by_ttl(merge_.table))
        return;
    const std::vector<ColumnPtr> before = window.carried.columns;
    reset_expired_values(merge_.table, window.carried, now);
    window.keeps_input = window.keeps_input && before == window.carried.columns;
}

} // namespace parts
