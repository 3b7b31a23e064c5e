#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/merge/window.h"
#include "lib/rows/row_room.h"
#include "lib/rows/source/part_rows.h"

namespace parts {

/// What the sinks need of a column's rows.
enum class SinkNeed : uint8_t { nothing, any_order, result_order };

/// Writes one column of the result, or one path group of it, with its rows in the order that each window gives.
/// It does the work of ClickHouse's ColumnGathererStream.
class ColumnGatherer {
public:
    /// `merging` is the column's place among the merging columns; without it, the sources are read.
    ColumnGatherer(const RowMerge& merge, PartWriter& writer, DynamicStructures* structures, size_t column,
                   PathGroup path_group, std::optional<size_t> merging, SinkNeed need);

    /// Returns the window's rows if the column feeds a sink, and otherwise null.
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
    void advance(const Slice& slice);
    bool move_long_values(const Window& window);
    Column read_input(const Window& window);

    const RowMerge& merge_;
    const OutputColumn& column_;
    PathGroup path_group_;
    std::optional<size_t> merging_;
    SinkNeed need_;
    std::unique_ptr<ColumnWriter> writer_;
    std::vector<Reading> sources_;
    std::optional<PendingCopy> pending_;
    Column held_; ///< The rows that the last window held back. Its type is the one that is read.
    RowRoom room_;
};

} // namespace parts
