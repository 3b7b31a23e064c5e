#include "lib/rows/merge/window_merge.h"

#include "lib/rows/merge/ttl.h"

namespace parts {

WindowMerge::WindowMerge(const TableDefinition& table, const RowRule& rule, const std::vector<std::string>& carried,
                         const KeyColumns& key, MergeInputs inputs)
    : table_(table), rule_(rule), key_(key), rules_(table, rule, carried),
      cutter_(std::move(inputs), key.key(), rules_.equal_keys()) {
    if (rule.expire_at && has_group_by_ttl(table))
        rollup_.emplace(table, *rule.expire_at);
}

void WindowMerge::order(Window& window) const {
    KeyOrder order = cutter_.order(window, rule_.engine != Engine::ordinary);
    window.carried = key_.remove_from(std::move(window.carried));
    if (window.piece == GroupPiece::none)
        rules_.apply(window, std::move(order));
}

void WindowMerge::conclude(Window& window) {
    if (window.piece != GroupPiece::none)
        rules_.fold(window);
    if (!rollup_ || !rule_.expire_at)
        return;
    window.carried = rollup_->apply(window.carried, window.is_last);
    reset_expired_values(table_, window.carried, *rule_.expire_at);
    window.rows = window.carried.rows;
    window.keeps_input = false;
}

} // namespace parts
