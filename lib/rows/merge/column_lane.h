#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/merge/window.h"
#include "lib/rows/source/part_rows.h"

namespace parts {

/// Writes rows [0, rows) of `values`, or those that `order` names, starting a granule at each of `granule_starts`.
void write_granules(ColumnWriter& writer, const Column& values, const uint32_t* order, size_t rows,
                    std::span<const uint32_t> granule_starts);

/// Replays the windows of a merge for one column of the result.
class ColumnLane {
public:
    /// `carried` is the column's place among those that windows carry; without it, the lane reads the sources.
    ColumnLane(const RowMerge& merge, PartWriter& writer, size_t column, std::optional<size_t> carried);

    void write(const Window& window);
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

    bool defer_copy(const Window& window);
    void copy_pending();
    void read(const Slice& slice, Column& out);

    const RowMerge& merge_;
    const OutputColumn& column_;
    std::optional<size_t> carried_;
    std::unique_ptr<ColumnWriter> writer_;
    std::vector<Reading> sources_;
    std::optional<PendingCopy> pending_;
    uint64_t last_input_bytes_ = 0;
};

} // namespace parts
