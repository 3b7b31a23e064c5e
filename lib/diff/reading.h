#pragma once

#include "lib/diff/terms.h"
#include "lib/rows/merge/row_merge.h"

namespace parts {

/// Some parts of one table, to be read in one go.
struct Reading {
    const TableSnapshot& table;
    Sources parts;
    bool merged = false; ///< As one merge would leave their rows; otherwise as they are stored.

    /// The memory to expect.
    [[nodiscard]] uint64_t bytes(const Terms& terms) const;
    [[nodiscard]] Digest digest(const Terms& terms) const;
};

} // namespace parts
