#pragma once

#include "formats/column/column.h"

#include <optional>

namespace parts {

/// Consecutive rows of one source.
struct Slice {
    uint64_t source = 0;
    uint64_t begin = 0;
    uint64_t rows = 0;
};

/// Whole granules of a window's only source, which the result takes over unchanged.
struct CopiedGranules {
    uint64_t first = 0;
    uint64_t last = 0;
};

/// One key range of a merge. The input is the slices laid end to end; every column replays the same order over it.
struct Window {
    std::vector<Slice> slices; ///< In source order.
    bool is_last = false;

    /// The columns that decide the order and the rule: first as the input, then as the result has them.
    Block carried;
    std::vector<ColumnPtr> keys; ///< Over the input, until the order is known.

    Buffer<uint32_t> order;   ///< The input row of each result row, unless `keeps_input`.
    bool keeps_input = false; ///< The result is the input as it stands.
    size_t rows = 0;          ///< Of the result.

    std::vector<uint32_t> granule_starts; ///< The result rows that start a granule.
    std::optional<CopiedGranules> copied;
};

/// The row order alone, without the carried columns, for the second stage of a vertical merge.
void save_order(const Window& window, Bytes& out);
void load_order(std::string_view saved, Window& window);

} // namespace parts
