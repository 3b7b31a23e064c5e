#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/merge/window.h"
#include "lib/rows/source/part_rows.h"

namespace parts {

/// Writes rows [0, rows) of `values`, or those that `order` names, starting a granule at each of `granule_starts`.
void write_granules(ColumnWriter& writer, const Column& values, const uint32_t* order, size_t rows,
                    std::span<const uint32_t> granule_starts);

/// What the sinks need of a column's rows.
enum class SinkNeed : uint8_t { nothing, any_order, result_order };

/// Replays the windows of a merge for one column of the result, or one share of it.
class ColumnLane {
public:
    /// `carried` is the column's place among those that windows carry; without it, the lane reads the sources.
    ColumnLane(const RowMerge& merge, PartWriter& writer, DynamicStructures* structures, size_t column,
               ColumnShare share, std::optional<size_t> carried, SinkNeed need);

    /// Returns the window's rows if the lane feeds a sink, and otherwise null.
    ColumnPtr write(const Window& window);
    void finish();

private:
    struct Reading {
        std::unique_ptr<ColumnCursor> cursor;
        uint64_t position = 0;
    };
    struct PendingCopy {
        const Part* source;
        size_t column;
        CopiedGranules granules;
    };

    [[nodiscard]] bool feeds_sink() const { return need_ != SinkNeed::nothing; }
    [[nodiscard]] bool must_reorder(const Window& window, const Column& input) const;
    bool defer_copy(const Window& window);
    [[nodiscard]] bool is_split() const { return held_.type != column_.type; }
    void copy_pending();
    void read(const Slice& slice, Column& out);
    Column read_input(const Window& window);

    const RowMerge& merge_;
    const OutputColumn& column_;
    ColumnShare share_;
    std::optional<size_t> carried_;
    SinkNeed need_;
    std::unique_ptr<ColumnWriter> writer_;
    std::vector<Reading> sources_;
    std::optional<PendingCopy> pending_;
    Column held_; ///< The rows that the last window held back. Its type is the one that the lane reads.
    /// How many items a row had in each buffer of the last input, so that the next one need not grow.
    std::vector<double> row_items_;
};

} // namespace parts
