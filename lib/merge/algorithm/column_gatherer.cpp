#include "lib/merge/algorithm/column_gatherer.h"

#include "formats/base/invariant.h"
#include "formats/column/reorder.h"
#include "lib/build/write_granules.h"
#include "lib/merge/algorithm/move_arrays.h"
#include "lib/merge/algorithm/split_cursor.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

/// A copy recompresses the blocks at its two ends and reads the source's marks, so copies are few and long.
constexpr uint64_t min_copy_rows = 1 << 20;
constexpr uint64_t max_copies_per_source = 16;
/// After a window of huge rows, their size says nothing about the next.
constexpr size_t max_reserved_items = 3 << 20;

/// Calls `visit(buffer, place)` for each buffer of a column.
template <class Visit>
void for_each_buffer(Column& column, size_t& place, Visit visit) {
    visit(column.data, place++);
    visit(column.offsets, place++);
    for (Column& child : column.children)
        for_each_buffer(child, place, visit);
}

/// Whether many short writes store the column in the same bytes as one long write.
bool has_seamless_writes(const OutputColumn& column) {
    const auto has = [&](TypeId id) { return contains_type(*column.type, id); };
    return !column.form.sparse && column.form.elements.empty() &&
           std::ranges::none_of(
               std::array{TypeId::LowCardinality, TypeId::Variant, TypeId::Dynamic, TypeId::JSON, TypeId::Map}, has);
}

/// Whether the stretches of consecutive rows are so large that writing each from where it lies beats gathering them.
bool has_large_runs(const Column& values, const Window& window) {
    constexpr uint64_t large_run_bytes = 512;
    return window.runs <= memory_size(values) / large_run_bytes;
}

/// Where the stretch of consecutive rows that starts at `begin` ends, but not after `last`.
size_t end_of_stretch(std::span<const uint32_t> order, size_t begin, size_t last) {
    constexpr uint32_t step = 16;
    size_t end = begin + 1;
    for (; end + step <= last; end += step) {
        uint32_t breaks = 0;
        for (size_t i = 0; i < step; ++i)
            breaks |= order[end + i] - order[end + i - 1] - 1;
        if (breaks != 0)
            break;
    }
    while (end < last && order[end] == order[end - 1] + 1)
        ++end;
    return end;
}

void write_runs(ColumnWriter& writer, const Column& values, std::span<const uint32_t> order,
                std::span<const uint32_t> granule_starts) {
    for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
        if (!granule_starts.empty() && granule_starts.front() == begin) {
            writer.start_granule();
            granule_starts = granule_starts.subspan(1);
        }
        end = end_of_stretch(order, begin, granule_starts.empty() ? order.size() : granule_starts.front());
        writer.write(values, order[begin], order[end - 1] + 1);
    }
}

} // namespace

ColumnGatherer::ColumnGatherer(const RowMerge& merge, PartWriter& writer, DynamicStructures* structures, size_t column,
                               PathGroup path_group, std::optional<size_t> merging, SinkNeed need)
    : merge_(merge), column_(writer.columns()[column]), path_group_(path_group), merging_(merging), need_(need),
      writer_(writer.open_column(column, structures, path_group)), sources_(merging ? 0 : merge.sources.size()),
      held_(merging || feeds_sink() ? column_.type : writer_->split_type()) {}

bool ColumnGatherer::defer_copy(const Window& window) {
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

void ColumnGatherer::copy_pending() {
    if (const std::optional<PendingCopy> copy = std::exchange(pending_, std::nullopt))
        writer_->copy(*copy->source, copy->column, copy->granules.first, copy->granules.last);
}

void ColumnGatherer::read(const Slice& slice, Column& out) {
    const Part& part = *merge_.sources[slice.source];
    Reading& source = sources_[slice.source];
    if (!source.cursor)
        source.cursor = is_split() ? open_split_cursor(part, merge_.table, column_.name, held_.type)
                                   : ColumnCursor::open(part, &merge_.table, column_.name);
    if (source.position != slice.begin)
        source.cursor->seek(std::ranges::lower_bound(part.granule_starts, slice.begin) - part.granule_starts.begin());
    source.cursor->read(slice.rows, out);
    advance(slice);
}

void ColumnGatherer::advance(const Slice& slice) {
    Reading& source = sources_[slice.source];
    source.position = slice.begin + slice.rows;
    if (source.position == merge_.sources[slice.source]->rows) {
        source.cursor->verify_end();
        source.cursor.reset();
    }
}

/// Returns false, and has done nothing, unless the arrays are long and every source is being read straight on.
bool ColumnGatherer::move_long_arrays(const Window& window) {
    constexpr double long_array_bytes = 256;
    if (merging_ || feeds_sink() || window.keeps_input || window.piece != GroupPiece::none || !writer_->flat_array() ||
        std::reduce(row_items_.begin(), row_items_.end()) < long_array_bytes)
        return false;
    std::vector<FlatArrayStreams> streams;
    for (const Slice& slice : window.slices) {
        const Reading& source = sources_[slice.source];
        const auto flat = source.cursor && source.position == slice.begin ? source.cursor->flat_array() : std::nullopt;
        if (!flat)
            return false;
        streams.push_back(*flat);
    }
    if (!move_arrays(window, streams, *writer_))
        return false;
    std::ranges::for_each(window.slices, [this](const Slice& slice) { advance(slice); });
    return true;
}

Column ColumnGatherer::read_input(const Window& window) {
    Column input = std::exchange(held_, Column(held_.type));
    const auto rows = static_cast<double>(std::max<uint64_t>(window.slice_rows(), 1));
    size_t place = 0;
    for_each_buffer(input, place, [&](auto& buffer, size_t i) {
        if (i < row_items_.size() && row_items_[i] != 0)
            buffer.reserve(std::min(static_cast<size_t>(row_items_[i] * rows * 1.06), max_reserved_items));
    });
    for (const Slice& slice : window.slices)
        read(slice, input);
    row_items_.clear();
    for_each_buffer(input, place,
                    [&](auto& buffer, size_t) { row_items_.push_back(static_cast<double>(buffer.size()) / rows); });
    held_.append_rows(input, window.held);
    return input;
}

/// Gathering granule by granule stays in cache, but repeats a pass over discriminators or a copy of keys.
bool ColumnGatherer::must_reorder(const Window& window, const Column& input) const {
    return need_ == SinkNeed::result_order || (feeds_sink() && input.size() != window.rows) || is_split() ||
           contains_type(*column_.type, TypeId::LowCardinality);
}

ColumnPtr ColumnGatherer::write(const Window& window) {
    merge_.advance(path_group_.index == 0 ? window.slice_rows() : 0);
    const bool is_copied = defer_copy(window);
    if (is_copied && !feeds_sink())
        return nullptr;
    if (!is_copied)
        copy_pending();
    if (move_long_arrays(window))
        return nullptr;
    ColumnPtr values = merging_ ? window.merging.columns[*merging_] : nullptr;
    const uint32_t* order = nullptr;
    if (!merging_) {
        Column input = read_input(window);
        if (!window.keeps_input && must_reorder(window, input))
            input = reorder(std::move(input), window.order);
        else if (!window.keeps_input)
            order = window.order.data();
        values = std::make_shared<const Column>(std::move(input));
    }
    assert_invariant(window.rows == 0 || (order != nullptr ? window.order.size() : values->size()) == window.rows,
                     "every column has as many rows as its window");
    if (order != nullptr && has_seamless_writes(column_) && has_large_runs(*values, window))
        write_runs(*writer_, *values, window.order, window.granule_starts);
    else if (!is_copied)
        write_granules(*writer_, *values, order, window.rows, window.granule_starts);
    return feeds_sink() ? values : nullptr;
}

void ColumnGatherer::finish() {
    assert_invariant(held_.size() == 0, "the last window holds no row back");
    copy_pending();
    writer_->finish();
}

} // namespace parts
