#pragma once

#include "lib/index/mark_search.h"
#include "lib/index/skip_index.h"

namespace parts {

/// A filter as it bears on one skip index. Threads may share it.
class SkipCondition {
public:
    /// Null if the index understands no leaf of the filter. Both arguments outlive the condition.
    static std::unique_ptr<SkipCondition> create(const Filter& filter, const SkipIndexDefinition& index);
    virtual ~SkipCondition() = default;

    [[nodiscard]] const SkipIndexDefinition& index() const { return index_; }

    /// Whether a row of the granule, which is not an overflowed set, may pass the filter. Clears the entry of `leaves`
    /// for each leaf that is found false on the whole granule.
    [[nodiscard]] virtual bool may_match(SkipIndexGranule granule, std::vector<bool>& leaves) const = 0;
    /// Whether the filter can hold when only the leaves marked in `leaves` can.
    [[nodiscard]] bool may_hold(const std::vector<bool>& leaves) const;

protected:
    SkipCondition(const Filter& filter, const SkipIndexDefinition& index) : filter_(filter), index_(index) {}

    [[nodiscard]] const Filter& filter() const { return filter_; }

private:
    const Filter& filter_;
    const SkipIndexDefinition& index_;
};

/// The conditions of bloom_filter, tokenbf_v1 and ngrambf_v1 indexes.
std::unique_ptr<SkipCondition> create_bloom_condition(const Filter& filter, const SkipIndexDefinition& index);

/// Applies skip indexes to the ranges of one part, one after the other.
class SkipIndexPass {
public:
    /// With `combines_leaves`, it keeps each index's findings on single leaves for `apply_combined`.
    SkipIndexPass(const Part& part, const Filter& filter, bool combines_leaves, size_t seek_gap);

    /// A part that lacks the index keeps its ranges.
    MarkRanges apply(const SkipCondition& condition, const MarkRanges& ranges);
    /// Evaluates the whole filter on each mark, which settles an OR across indexes.
    [[nodiscard]] MarkRanges apply_combined(const MarkRanges& ranges) const;

private:
    const Part& part_;
    const Filter& filter_;
    size_t seek_gap_;
    std::vector<bool> possible_; ///< For each mark and each leaf; empty unless leaves are combined.
};

} // namespace parts
