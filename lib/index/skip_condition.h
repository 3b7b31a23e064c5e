#pragma once

#include "lib/index/mark_search.h"
#include "lib/index/skip_index.h"

namespace parts {

/// One search of one index in one part.
struct SkipSearch {
    const Part& part;
    const MarkRanges& ranges; ///< What is left to judge.
    bool combines_leaves = false;
    /// From `build_index_granules`, to stand in for the part's own; may be null.
    const std::vector<std::string>* unstored = nullptr;
};

/// Judges the marks of one part, in ascending order.
class MarkJudge {
public:
    virtual ~MarkJudge() = default;

    /// How many marks share a verdict.
    [[nodiscard]] virtual size_t span() const = 0;
    /// Whether a row of marks [number * span, (number + 1) * span) may pass the filter. Clears the entry of `leaves`
    /// for each leaf that is found false on all of them.
    virtual bool may_match(size_t number, std::vector<bool>& leaves) = 0;
};

/// A filter as it bears on one skip index. Threads may share it.
class SkipCondition {
public:
    /// Null if the index understands no leaf of the filter. Both arguments outlive the condition.
    static std::unique_ptr<SkipCondition> create(const Filter& filter, const SkipIndexDefinition& index);
    virtual ~SkipCondition() = default;

    [[nodiscard]] const SkipIndexDefinition& index() const { return index_; }
    /// The part has the index, or `search` has granules for it. The judge does not outlive either.
    [[nodiscard]] virtual std::unique_ptr<MarkJudge> open(const SkipSearch& search) const = 0;
    /// Whether the index can find this leaf false.
    [[nodiscard]] virtual bool knows_leaf(size_t leaf) const = 0;
    /// Whether ClickHouse takes the value of some leaf from the index, in a virtual column that no projection has.
    [[nodiscard]] virtual bool is_read_directly() const { return false; }
    /// Why its findings under an OR are not known, beside these indexes, of which it is one. Empty if they are.
    [[nodiscard]] virtual std::string inexact_beside(std::span<const SkipIndexDefinition> indexes) const;
    /// Whether the filter can hold when only the leaves marked in `leaves` can.
    [[nodiscard]] bool may_hold(const std::vector<bool>& leaves) const;

protected:
    SkipCondition(const Filter& filter, const SkipIndexDefinition& index) : filter_(filter), index_(index) {}

    [[nodiscard]] const Filter& filter() const { return filter_; }

private:
    const Filter& filter_;
    const SkipIndexDefinition& index_;
};

/// Whether the filter is not false, yet seems so by its constants alone. ClickHouse then uses no index but a set.
bool seems_false(const Filter& filter);

/// Applies skip indexes to the ranges of one part, one after the other, as
/// MergeTreeDataSelectExecutor::filterMarksUsingIndex does.
class SkipIndexPass {
public:
    /// With `combines_leaves`, it keeps each index's findings on single leaves for `apply_combined`.
    SkipIndexPass(const Part& part, const Filter& filter, bool combines_leaves, size_t seek_gap);

    /// A part that lacks the index keeps its ranges, unless `unstored` has granules from `build_index_granules`.
    MarkRanges apply(const SkipCondition& condition, const MarkRanges& ranges,
                     const std::vector<std::string>* unstored = nullptr);
    /// Evaluates the whole filter on each mark, which settles an OR across indexes.
    [[nodiscard]] MarkRanges apply_combined(const MarkRanges& ranges) const;

private:
    const Part& part_;
    const Filter& filter_;
    size_t seek_gap_;
    std::vector<bool> possible_; ///< For each mark and each leaf; empty unless leaves are combined.
};

} // namespace parts
