#include "lib/rows/merge/window_merge.h"

#include "lib/rows/merge/ttl.h"

namespace parts {

WindowMerge::WindowMerge(const TableDefinition& table, const RowRule& rule, const std::vector<std::string>& merging,
                         const KeyColumns& key, MergeInputs inputs, std::string scratch_file)
    : table_(table), rule_(rule), key_(key), rules_(table, rule, merging),
      cutter_(std::move(inputs), key.key(), rules_.equal_keys()), scratch_file_(std::move(scratch_file)) {
    if (rule.engine == Engine::graphite)
        graphite_.emplace(table);
    if (rule.expire_at && has_group_by_ttl(table))
        rollup_.emplace(table, *rule.expire_at);
}

bool WindowMerge::is_deduplicated_piece(const Window& window) const {
    return window.piece != GroupPiece::none && !rule_.deduplicate_by.empty();
}

std::unique_ptr<Window> WindowMerge::cut() {
    while (true) {
        if (large_group_) {
            Buffer<uint8_t> keep;
            if (std::unique_ptr<Window> piece = large_group_->next(keep)) {
                narrow_window(*piece, keep);
                return piece;
            }
            large_group_.reset();
        }
        std::unique_ptr<Window> window = cutter_.next();
        if (!window || !is_deduplicated_piece(*window))
            return window;
        for (large_group_.emplace(table_, rule_.deduplicate_by, scratch_file_); window;
             window = window->piece == GroupPiece::last ? nullptr : cutter_.next()) {
            join(*window);
            rules_.fold(*window);
            large_group_->add(*window);
        }
    }
}

KeyOrder WindowMerge::join(Window& window) const {
    KeyOrder order = cutter_.order(window, rule_.works_by_key());
    window.merging = key_.remove_from(std::move(window.merging));
    return order;
}

void WindowMerge::order(Window& window) const {
    if (window.piece == GroupPiece::none)
        rules_.apply(window, join(window));
    else if (!is_deduplicated_piece(window))
        join(window);
}

void WindowMerge::conclude(Window& window) {
    if (window.piece != GroupPiece::none && !is_deduplicated_piece(window))
        rules_.fold(window);
    if (graphite_) {
        window.merging = graphite_->apply(window.merging, window.is_last);
        window.rows = window.merging.rows;
        window.order.clear();
        window.keeps_input = false;
    }
    if ((graphite_ || window.piece != GroupPiece::none) && rule_.expire_at)
        rules_.expire(window, *rule_.expire_at);
    if (!rollup_ || !rule_.expire_at)
        return;
    window.merging = rollup_->apply(window.merging, window.is_last);
    reset_expired_values(table_, window.merging, *rule_.expire_at);
    window.rows = window.merging.rows;
    window.keeps_input = false;
}

} // namespace parts
