#pragma once

#include "lib/rows/combine/row_combiner.h"
#include "lib/rows/merge/row_merge.h"
#include "lib/rows/merge/window.h"

namespace parts {

/// Turns a window's input into its result: the order, deletes, the engine's rule, deduplication and TTL.
/// Threads may share it.
class WindowRules {
public:
    /// `columns` are those that windows carry.
    WindowRules(const RowMerge& merge, const std::vector<std::string>& columns);

    /// Whether rows with equal keys must share a window.
    [[nodiscard]] bool needs_whole_groups() const { return grouped_; }
    /// Leaves a GROUP BY TTL, and the column rules that follow it, to the caller: they span windows.
    void apply(Window& window) const;

private:
    [[nodiscard]] KeyOrder verified_order(const Window& window) const;
    void expire(Window& window, int64_t now) const;

    const RowMerge& merge_;
    bool grouped_;
    std::optional<RowCombiner> combiner_;
};

} // namespace parts
