#pragma once

#include "lib/rows/merge/distinct_group.h"
#include "lib/rows/merge/graphite_rollup.h"
#include "lib/rows/merge/ttl_rollup.h"
#include "lib/rows/merge/window_cutter.h"
#include "lib/rows/merge/window_rules.h"

namespace parts {

/// The stages that turn sorted sources into windows of result rows. Each window passes all three, in this order.
class WindowMerge {
public:
    /// `merging` are the inputs' columns, apart from those that `key` adds. The references outlive this object.
    WindowMerge(const TableDefinition& table, const RowRule& rule, const std::vector<std::string>& merging,
                const KeyColumns& key, MergeInputs inputs, std::string scratch_file);

    /// One at a time. Null at the end.
    std::unique_ptr<Window> cut();
    /// Several windows at once.
    void order(Window& window) const;
    /// One at a time, in turn: the rules that span windows.
    void conclude(Window& window);

private:
    /// Whether the window is of a large group that `cut` has already put through the rule.
    [[nodiscard]] bool is_deduplicated_piece(const Window& window) const;
    KeyOrder join(Window& window) const;

    const TableDefinition& table_;
    const RowRule& rule_;
    const KeyColumns& key_;
    WindowRules rules_;
    WindowCutter cutter_;
    std::string scratch_file_;
    std::optional<DistinctGroup> large_group_;
    std::optional<GraphiteRollup> graphite_;
    std::optional<TtlRollup> rollup_;
};

} // namespace parts
