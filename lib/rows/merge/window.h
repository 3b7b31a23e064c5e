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
    /// The columns that decide the order and the rule: as the input has them, or else as the result does.
    Block merging;
    bool merging_awaits_order = false; ///< The result is `order` applied to `merging`. See `arrange_merging`.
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
    [[nodiscard]] size_t input_row(size_t result_row) const { return keeps_input ? result_row : order[result_row]; }
    /// Where the run of consecutive input rows that starts at result row `begin` ends, but not after `last`.
    [[nodiscard]] size_t end_of_run(size_t begin, size_t last) const;
    void count_runs();
    /// Makes `merging` the result's rows. That is put off, since a writer can gather them itself and spare a copy.
    void arrange_merging();
};

/// The row order alone, without the merging columns, for the second stage of a vertical merge.
void save_order(const Window& window, Bytes& out);
void load_order(std::string_view saved, Window& window);

} // namespace parts
