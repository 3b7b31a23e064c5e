#pragma once

#include "lib/index/key_condition.h"

namespace parts {

/// The granules [begin, end).
struct MarkRange {
    size_t begin = 0;
    size_t end = 0;
    bool operator==(const MarkRange&) const = default;
};

/// Ascending and disjoint.
using MarkRanges = std::vector<MarkRange>;

uint64_t count_marks(const MarkRanges& ranges);
/// Appends `range`, joining it to the last one if at most `gap` marks lie between them.
void append_range(MarkRanges& ranges, MarkRange range, size_t gap = 0);
MarkRanges intersect_ranges(const MarkRanges& a, const MarkRanges& b);
MarkRanges subtract_ranges(const MarkRanges& ranges, const MarkRanges& removed);

/// A part's primary index as a server holds it in memory.
struct SparseIndex {
    /// The leading key columns: a row for each granule's first key, and with a final mark one for the last key.
    std::vector<ColumnPtr> columns;
    std::vector<uint64_t> granule_starts{0}; ///< The first row of each granule, then the number of rows.

    /// Drops the columns after the first whose values change at `unique_ratio` of the marks, as a server does.
    static SparseIndex of(std::vector<Column> keys, std::vector<uint64_t> granule_starts, double unique_ratio);

    [[nodiscard]] size_t granules() const { return granule_starts.size() - 1; }
};

struct MarkSearch {
    const KeyCondition* key = nullptr;
    const KeyCondition* row_numbers = nullptr; ///< Over _part_offset; optional.
    std::vector<bool> descending;              ///< For each key column.
    /// What each key column can hold in this part; empty if nothing is known.
    std::vector<std::optional<KeyRange>> bounds;
    size_t split = 8;    ///< merge_tree_coarse_index_granularity.
    size_t seek_gap = 0; ///< In marks.
};

struct FoundMarks {
    MarkRanges selected;
    MarkRanges exact; ///< Those of `selected` in which every row satisfies the condition.
};

FoundMarks search_marks(const SparseIndex& index, const MarkSearch& search);

} // namespace parts
