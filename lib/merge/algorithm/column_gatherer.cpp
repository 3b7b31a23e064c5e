#include "lib/merge/algorithm/column_gatherer.h"

#include "formats/base/invariant.h"
#include "formats/column/gather.h"
#include "lib/build/write_granules.h"
#include "lib/merge/algorithm/move_values.h"
#include "lib/merge/algorithm/split_cursor.h"

#include <algorithm>

namespace parts {
namespace {

/// A copy recompresses the blocks at its two ends and reads the source's marks, so copies are few and long.
constexpr uint64_t min_copy_rows = 1 << 20;
constexpr uint64_t max_copies_per_source = 16;

/// Whether many short writes store the column in the same bytes as one long write.
bool has_seamless_writes(const OutputColumn& column) {
    const auto has = [&](TypeId id) { return contains_type(*column.type, id); };
    return !column.form.sparse && column.form.elements.empty() &&
           std::ranges::none_of(
               std::array{TypeId::LowCardinality, TypeId::Variant, TypeId::Dynamic, TypeId::JSON, TypeId::Map}, has);
}

/// Whether the runs of consecutive rows are so large that writing each from where it lies beats gathering them.
bool has_large_runs(double bytes, const Window& window) {
    constexpr double large_run_bytes = 512;
    return static_cast<double>(window.runs) * large_run_bytes <= bytes;
}

void write_runs(ColumnWriter& writer, const Column& values, const Window& window) {
    std::span<const uint32_t> granule_starts = window.granule_starts;
    for (size_t begin = 0, end = 0; begin < window.rows; begin = end) {
        if (!granule_starts.empty() && granule_starts.front() == begin) {
            writer.start_granule();
            granule_starts = granule_starts.subspan(1);
        }
        end = window.end_of_run(begin, granule_starts.empty() ? window.rows : granule_starts.front());
        writer.write(values, window.order[begin], window.order[end - 1] + 1);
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

/// Returns false, and has done nothing, unless the runs are large and every source is being read straight on.
bool ColumnGatherer::move_long_values(const Window& window) {
    if (merging_ || feeds_sink() || window.piece != GroupPiece::none || !writer_->flat_streams() ||
        !has_large_runs(room_.bytes() * static_cast<double>(window.rows), window))
        return false;
    std::vector<FlatStreams> streams;
    for (const Slice& slice : window.slices) {
        const Reading& source = sources_[slice.source];
        const auto flat =
            source.cursor && source.position == slice.begin ? source.cursor->flat_streams() : std::nullopt;
        if (!flat)
            return false;
        streams.push_back(*flat);
    }
    if (!move_values(window, streams, *writer_))
        return false;
    std::ranges::for_each(window.slices, [this](const Slice& slice) { advance(slice); });
    return true;
}

Column ColumnGatherer::read_input(const Window& window) {
    Column input = std::exchange(held_, Column(held_.type));
    room_.reserve(input, window.slice_rows());
    for (const Slice& slice : window.slices)
        read(slice, input);
    room_.measure(input, window.slice_rows());
    held_.append_rows(input, window.held);
    return input;
}

/// Gathering granule by granule stays in cache, but repeats a pass over discriminators or a copy of inner keys.
bool ColumnGatherer::must_reorder(const Window& window, const Column& input) const {
    return need_ == SinkNeed::result_order || (feeds_sink() && input.size() != window.rows) || is_split() ||
           (column_.type->id != TypeId::LowCardinality && contains_type(*column_.type, TypeId::LowCardinality));
}

ColumnPtr ColumnGatherer::write(const Window& window) {
    merge_.advance(path_group_.index == 0 ? window.slice_rows() : 0);
    const bool is_copied = defer_copy(window);
    if (is_copied && !merging_ && !feeds_sink())
        return nullptr;
    if (!is_copied)
        copy_pending();
    if (move_long_values(window))
        return nullptr;
    ColumnPtr values;
    bool awaits_order = merging_ ? window.merging_awaits_order : !window.keeps_input;
    if (merging_) {
        values = window.merging.columns[*merging_];
        if (awaits_order && must_reorder(window, *values)) {
            values = std::make_shared<const Column>(take(*values, window.order));
            awaits_order = false;
        }
    } else {
        Column input = read_input(window);
        if (awaits_order && must_reorder(window, input)) {
            input = reorder(std::move(input), window.order);
            awaits_order = false;
        }
        values = std::make_shared<const Column>(std::move(input));
    }
    const uint32_t* const order = awaits_order ? window.order.data() : nullptr;
    assert_invariant(window.rows == 0 || (awaits_order ? window.order.size() : values->size()) == window.rows,
                     "every column has as many rows as its window");
    if (is_copied)
        writer_->foresee(*values);
    else if (awaits_order && has_seamless_writes(column_) &&
             has_large_runs(static_cast<double>(memory_size(*values)), window))
        write_runs(*writer_, *values, window);
    else
        write_granules(*writer_, *values, order, window.rows, window.granule_starts);
    return feeds_sink() ? values : nullptr;
}

void ColumnGatherer::finish() {
    assert_invariant(held_.size() == 0, "the last window holds no row back");
    copy_pending();
    writer_->finish();
}

} // namespace parts
