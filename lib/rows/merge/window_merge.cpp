#include "lib/rows/merge/window_merge.h"

#include "lib/rows/merge/ttl.h"

namespace parts {

WindowMerge::WindowMerge(const TableDefinition& table, const RowRule& rule, const std::vector<std::string>& merging,
                         const KeyColumns& key, MergeInputs inputs)
    : table_(table), rule_(rule), key_(key), rules_(table, rule, merging),
      cutter_(std::move(inputs), key.key(), rules_.equal_keys()) {
    if (rule.engine == Engine::graphite)
        graphite_.emplace(table);
    if (rule.expire_at && has_group_by_ttl(table))
        rollup_.emplace(table, *rule.expire_at);
}

void WindowMerge::order(Window& window) const {
    KeyOrder order = cutter_.order(window, rule_.works_by_key());
    window.merging = key_.remove_from(std::move(window.merging));
    if (window.piece == GroupPiece::none)
        rules_.apply(window, std::move(order));
}

void WindowMerge::conclude(Window& window) {
    if (window.piece != GroupPiece::none)
        rules_.fold(window);
    if (graphite_) {
        window.merging = graphite_->apply(window.merging, window.is_last);
        window.rows = window.merging.rows;
        window.order.clear();
        window.keeps_input = false;
        if (rule_.expire_at)
            rules_.expire(window, *rule_.expire_at);
    }
    if (!rollup_ || !rule_.expire_at)
        return;
    window.merging = rollup_->apply(window.merging, window.is_last);
    reset_expired_values(table_, window.merging, *rule_.expire_at);
    window.rows = window.merging.rows;
    window.keeps_input = false;
}

} // namespace parts
