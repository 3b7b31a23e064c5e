#include "lib/merge/algorithm/move_values.h"

#include "formats/column/streams/serializations.h"

#include <algorithm>

namespace parts {
namespace {

/// Consecutive input rows of one slice, which lie in one granule of the result.
struct Stretch {
    uint32_t slice;
    uint32_t begin;
    uint32_t end;
    bool starts_granule;
};

/// `starts` has the first input row of each slice, and then their count.
std::optional<Buffer<Stretch>> find_stretches(const Window& window, std::span<const uint32_t> starts) {
    Buffer<Stretch> stretches;
    std::vector<uint32_t> next_rows(starts.begin(), starts.end());
    std::span<const uint32_t> granules = window.granule_starts;
    for (size_t done = 0; done < window.rows;) {
        const bool starts_granule = !granules.empty() && granules.front() == done;
        granules = granules.subspan(starts_granule ? 1 : 0);
        const auto row = static_cast<uint32_t>(window.input_row(done));
        const auto slice = static_cast<uint32_t>(std::ranges::upper_bound(starts, row) - starts.begin() - 1);
        if (row < next_rows[slice])
            return std::nullopt;
        const size_t last =
            std::min<size_t>(granules.empty() ? window.rows : granules.front(), done + starts[slice + 1] - row);
        const size_t end = window.end_of_run(done, last);
        next_rows[slice] = row + static_cast<uint32_t>(end - std::exchange(done, end));
        stretches.push_back({slice, row, next_rows[slice], starts_granule});
    }
    return stretches;
}

} // namespace

bool move_values(const Window& window, std::span<const FlatStreams> sources, ColumnWriter& writer) {
    std::vector<uint32_t> starts{0};
    for (const Slice& slice : window.slices)
        starts.push_back(starts.back() + static_cast<uint32_t>(slice.rows));
    const std::optional<Buffer<Stretch>> stretches = find_stretches(window, starts);
    if (!stretches)
        return false;

    Buffer<uint64_t> offsets;
    offsets.reserve(starts.back() + 1);
    offsets.push_back(0);
    for (size_t i = 0; i < sources.size(); ++i)
        read_lengths(sources[i].sizes->in(), window.slices[i].rows, offsets);
    const FlatStreams result = writer.flat_streams().value();
    std::vector<uint32_t> next_rows = starts;
    const auto items_at = [&](size_t slice, uint32_t row) -> ByteReader& {
        ByteReader& in = sources[slice].items->in();
        in.skip(offsets[row] - offsets[next_rows[slice]], result.item_bytes);
        return in;
    };
    for (const auto [slice, begin, end, starts_granule] : *stretches) {
        if (starts_granule)
            writer.start_granule();
        items_at(slice, begin).read_into(result.items->out(), offsets[end] - offsets[begin], result.item_bytes);
        next_rows[slice] = end;
        writer.add_appended({offsets.data() + begin, end - begin + size_t{1}});
    }
    // The last rows of a slice may have been dropped.
    for (size_t i = 0; i < sources.size(); ++i)
        items_at(i, starts[i + 1]);
    return true;
}

} // namespace parts
