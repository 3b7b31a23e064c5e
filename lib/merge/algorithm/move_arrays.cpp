#include "lib/merge/algorithm/move_arrays.h"

#include "formats/column/streams/serializations.h"

#include <algorithm>

namespace parts {

bool move_arrays(const Window& window, std::span<const FlatArrayStreams> sources, ColumnWriter& writer) {
    std::vector<uint64_t> starts;
    Buffer<uint32_t> slice_of;
    for (const Slice& slice : window.slices) {
        starts.push_back(slice_of.size());
        std::fill_n(slice_of.extend(slice.rows), slice.rows, starts.size() - 1);
    }
    std::vector<uint64_t> next_rows = starts;
    for (const uint32_t row : window.order)
        if (row < std::exchange(next_rows[slice_of[row]], row + 1))
            return false;

    Buffer<uint64_t> offsets;
    offsets.push_back(0);
    for (size_t i = 0; i < sources.size(); ++i)
        read_lengths(sources[i].sizes->in(), window.slices[i].rows, offsets);
    const FlatArrayStreams result = writer.flat_array().value();
    next_rows = starts;
    const auto items_at = [&](size_t slice, uint64_t row) -> ByteReader& {
        ByteReader& in = sources[slice].items->in();
        in.skip(offsets[row] - offsets[std::exchange(next_rows[slice], row + 1)], result.item_bytes);
        return in;
    };
    auto granule = window.granule_starts.begin();
    for (size_t i = 0; i < window.order.size(); ++i) {
        if (granule != window.granule_starts.end() && *granule == i) {
            writer.start_granule();
            ++granule;
        }
        const uint32_t row = window.order[i];
        const uint64_t items = offsets[row + 1] - offsets[row];
        put(result.sizes->out(), items);
        items_at(slice_of[row], row).read_into(result.items->out(), items, result.item_bytes);
        writer.add_appended(1);
    }
    // The last rows of a slice may have been dropped.
    for (size_t i = 0; i < sources.size(); ++i)
        items_at(i, starts[i] + window.slices[i].rows);
    return true;
}

} // namespace parts
