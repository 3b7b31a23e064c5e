#pragma once

#include "lib/diff/comparison.h"
#include "lib/rows/merge/row_merge.h"

namespace parts {

/// Some parts of one table, to be read in one go.
struct Reading {
    const TableSnapshot& table;
    Sources parts;
    bool merged = false; ///< As one merge would leave their rows; otherwise as they are stored.

    /// The memory to expect.
    [[nodiscard]] uint64_t bytes(const ComparisonPlan& plan) const;
    [[nodiscard]] Digest digest(const ComparisonPlan& plan) const;
};

} // namespace parts
