#pragma once

#include "lib/rows/row_source.h"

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

/// A group of equal keys that is too large for one window has several, with no other rows in them.
enum class GroupPiece : uint8_t { none, open, last };

/// One key range of a merge. The input is the rows that the window before has held back, and then the slices laid
/// end to end. Every column replays the same order over it.
struct Window {
    std::vector<Slice> slices; ///< In source order.
    GroupPiece piece = GroupPiece::none;
    bool is_last = false;

    std::vector<BlockRange> input; ///< The slices' rows, until they are ordered.
    double plain_bytes = 0;        ///< Of the slices, in all columns.
    /// The columns that decide the order and the rule: first as the input, then as the result has them.
    Block merging;
    /// A place for each column that is gathered for a sink.
    std::vector<ColumnPtr> gathered;

    Buffer<uint32_t> order;   ///< The input row of each result row, unless `keeps_input`.
    Buffer<uint32_t> held;    ///< The input rows that the next window keeps or drops.
    bool keeps_input = false; ///< The result is the input as it stands.
    size_t runs = 0;          ///< The stretches of consecutive rows in `order`, once `count_runs` has run.
    size_t rows = 0;          ///< First of the slices, then of the result.

    std::vector<uint32_t> granule_starts; ///< The result rows that start a granule.
    std::optional<CopiedGranules> copied;

    [[nodiscard]] uint64_t slice_rows() const;
    void count_runs();
};

/// The row order alone, without the merging columns, for the second stage of a vertical merge.
void save_order(const Window& window, Bytes& out);
void load_order(std::string_view saved, Window& window);

} // namespace parts
