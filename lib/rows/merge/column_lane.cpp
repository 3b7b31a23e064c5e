#include "lib/rows/merge/column_lane.h"

#include <algorithm>

namespace parts {
namespace {

/// A copy recompresses the blocks at its two ends and reads the source's marks, so copies are few and long.
constexpr uint64_t min_copy_rows = 1 << 20;
constexpr uint64_t max_copies_per_source = 16;

} // namespace

void write_granules(ColumnWriter& writer, const Column& values, const uint32_t* order, size_t rows,
                    std::span<const uint32_t> granule_starts) {
    Column piece(values.type);
    for (size_t begin = 0; begin < rows;) {
        if (!granule_starts.empty() && granule_starts.front() == begin) {
            writer.start_granule();
            granule_starts = granule_starts.subspan(1);
        }
        const size_t end = granule_starts.empty() ? rows : granule_starts.front();
        if (order == nullptr) {
            writer.write(values, begin, end);
        } else {
            piece.clear();
            piece.append_rows(values, {order + begin, end - begin});
            writer.write(piece, 0, end - begin);
        }
        begin = end;
    }
}

ColumnLane::ColumnLane(const RowMerge& merge, PartWriter& writer, size_t column, std::optional<size_t> carried)
    : merge_(merge), column_(writer.columns()[column]), carried_(carried),
      writer_(writer.open_column(column, merge.structures)), sources_(carried ? 0 : merge.sources.size()) {}

bool ColumnLane::defer_copy(const Window& window) {
    if (!window.copied)
        return false;
    const Part& source = *merge_.sources[window.slices.front().source];
    if (pending_ && pending_->source == &source && pending_->granules.last == window.copied->first &&
        source.granule_starts[window.copied->first] - source.granule_starts[pending_->granules.first] <
            std::max(min_copy_rows, source.rows / max_copies_per_source)) {
        pending_->granules.last = window.copied->last;
        return true;
    }
    const std::optional<size_t> stored = source.columns->find(column_.name);
    if (!stored || !writer_->can_copy(source, *stored))
        return false;
    copy_pending();
    pending_ = {&source, *stored, *window.copied};
    return true;
}

void ColumnLane::copy_pending() {
    if (const std::optional<PendingCopy> copy = std::exchange(pending_, std::nullopt))
        writer_->copy(*copy->source, copy->column, copy->granules.first, copy->granules.last);
}

void ColumnLane::read(const Slice& slice, Column& out) {
    const Part& part = *merge_.sources[slice.source];
    Reading& source = sources_[slice.source];
    if (!source.cursor)
        source.cursor = ColumnCursor::open(part, &merge_.table, column_.name);
    if (source.position != slice.begin)
        source.cursor->seek(std::ranges::lower_bound(part.granule_starts, slice.begin) - part.granule_starts.begin());
    source.cursor->read(slice.rows, out);
    source.position = slice.begin + slice.rows;
    if (source.position == part.rows) {
        source.cursor->verify_end();
        source.cursor.reset();
    }
}

void ColumnLane::write(const Window& window) {
    uint64_t input_rows = 0;
    for (const Slice& slice : window.slices)
        input_rows += slice.rows;
    merge_.advance(input_rows);
    if (defer_copy(window))
        return;
    copy_pending();
    if (carried_) {
        write_granules(*writer_, *window.carried.columns[*carried_], nullptr, window.rows, window.granule_starts);
        return;
    }
    Column input(column_.type);
    input.data.reserve(last_input_bytes_ + last_input_bytes_ / 8);
    if (!input.offsets.empty())
        input.offsets.reserve(input_rows + 1);
    for (const Slice& slice : window.slices)
        read(slice, input);
    last_input_bytes_ = input.data.size();
    write_granules(*writer_, input, window.keeps_input ? nullptr : window.order.data(), window.rows,
                   window.granule_starts);
}

void ColumnLane::finish() {
    copy_pending();
    writer_->finish();
}

} // namespace parts
