#pragma once

#include "lib/rows/combine/row_combiner.h"
#include "lib/rows/merge/row_selection.h"
#include "lib/rows/merge/window_cutter.h"

namespace parts {

/// Keeps the result rows whose byte is not zero.
void narrow_window(Window& window, std::span<const uint8_t> keep);

/// Turns a window's input into its result: the order, deletes, the engine's rule, deduplication and TTL.
/// Threads may share it.
class WindowRules {
public:
    /// `columns` are the merging columns. `table` and `rule` outlive this object.
    WindowRules(const TableDefinition& table, const RowRule& rule, const std::vector<std::string>& columns);

    [[nodiscard]] EqualKeys equal_keys() const;
    /// Leaves a Graphite rollup, a GROUP BY TTL and the rules that follow them to the caller: they span windows.
    void apply(Window& window, KeyOrder order) const;
    /// The same for the pieces of a large group, which are in order as they come. One at a time, in turn.
    /// It leaves the duplicates between pieces to the caller, and so also `expire`, which must come after those.
    void fold(Window& window);
    /// The rules that delete rows, and those of columns unless a GROUP BY rule comes first.
    void expire(Window& window, int64_t now) const;

private:
    [[nodiscard]] bool sees_groups() const;
    void apply_engine(Window& window, KeyOrder order) const;
    void fold_engine(Window& window);
    void deduplicate(Window& window) const;

    const TableDefinition& table_;
    const RowRule& rule_;
    std::optional<RowCombiner> combiner_;

    // Of the group that is being folded.
    std::unique_ptr<Combination> combination_;
    OpenGroup selection_;
    Block held_;
};

} // namespace parts
