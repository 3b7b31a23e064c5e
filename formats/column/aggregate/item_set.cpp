#include "formats/column/aggregate/item_set.h"

#include "formats/base/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>

namespace parts {
namespace {

constexpr size_t max_table_input_bytes = 512 << 10;

template <class T>
void sort_by_radix(std::span<T> items) {
    Buffer<T> spare(items.size());
    if (radix_sort(items, spare.data()) != items.data())
        std::copy(spare.begin(), spare.end(), items.data());
}

template <class T>
void sort_as(Bytes& bytes, bool drop_repeats) {
    const std::span<T> items(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
    if constexpr (sizeof(T) <= 8) {
        if (items.size() > 64 && items.size() <= UINT32_MAX)
            sort_by_radix(items);
        else
            std::sort(items.begin(), items.end());
    } else {
        std::sort(items.begin(), items.end());
    }
    if (drop_repeats)
        bytes.resize((std::unique(items.begin(), items.end()) - items.begin()) * sizeof(T));
}

/// Gives each item one place in a table, and so has no branch. Moves one of those that hold their place to the front,
/// and returns how many. Those that find it taken by another go to `left`. Zero, which marks a free place, is dropped.
template <class T>
size_t keep_by_table(std::span<T> items, uint64_t factor, T* kept, Buffer<T>& left) {
    thread_local Buffer<T> kept_table;
    Buffer<T> large_table;
    const size_t slots = std::bit_ceil(items.size() * (items.size() <= 512 ? 8 : 2));
    Buffer<T>& zeroed = slots <= 4096 ? kept_table : large_table;
    zeroed.clear();
    zeroed.append_zeros(slots);
    T* const table = zeroed.data();
    const int unused_bits = std::countl_zero(slots - 1);
    // In one loop, each look into the table would wait to learn where the last item was stored.
    Buffer<uint8_t> fates(items.size());
    uint8_t* const fate = fates.data();
    for (size_t i = 0; i < items.size(); ++i) {
        const T item = items[i];
        T& place = table[static_cast<uint64_t>(item ^ item >> 4 * sizeof(T)) * factor >> unused_bits];
        const T holder = place | (item & -static_cast<T>(place == 0));
        fate[i] = (holder != std::exchange(place, holder) ? 1 : 0) + (std::min<T>(holder ^ item, item) != 0 ? 2 : 0);
    }
    left.resize(items.size());
    T* const lost = left.data();
    size_t kept_count = 0;
    size_t lost_count = 0;
    for (size_t i = 0; i < items.size(); ++i) {
        kept[kept_count] = lost[lost_count] = items[i];
        kept_count += fate[i] & 1;
        lost_count += fate[i] >> 1;
    }
    left.resize(lost_count);
    return kept_count;
}

/// Faster than sorting for as long as its table stays in cache.
template <class T>
void drop_repeats_by_table(Bytes& bytes) {
    T* const kept = reinterpret_cast<T*>(bytes.data());
    std::span<T> items(kept, bytes.size() / sizeof(T));
    const bool has_zero = std::ranges::find(items, T{0}) != items.end();
    thread_local Buffer<T> left;
    size_t count = 0;
    for (const uint64_t factor : {0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93}) {
        if (items.size() <= 8)
            break;
        count += keep_by_table(items, factor, kept + count, left);
        items = {kept + count, left.size()};
        std::copy(left.begin(), left.end(), items.data());
    }
    std::sort(items.begin(), items.end());
    const bool is_zero_left = !items.empty() && items.front() == 0;
    count += std::unique(items.begin(), items.end()) - items.begin();
    if (has_zero && !is_zero_left)
        kept[count++] = 0;
    bytes.resize(count * sizeof(T));
}

void sort_by_width(Bytes& items, size_t width, bool drop_repeats) {
    switch (width) {
    case 1: return sort_as<uint8_t>(items, drop_repeats);
    case 2: return sort_as<uint16_t>(items, drop_repeats);
    case 4: return sort_as<uint32_t>(items, drop_repeats);
    case 8: return sort_as<uint64_t>(items, drop_repeats);
    case 16: return sort_as<__uint128_t>(items, drop_repeats);
    default: return sort_as<std::array<uint64_t, 4>>(items, drop_repeats);
    }
}

} // namespace

void sort_items(Bytes& items, size_t width) {
    sort_by_width(items, width, false);
}

bool ItemSet::add_stored(ByteReader& in, size_t width) {
    const bool first = items_.empty();
    in.read_into(items_, in.read_varint(), width);
    if (first)
        distinct_bytes_ = items_.size();
    // Stored sets come one group at a time, so many small ones may wait.
    return items_.size() > 2 * distinct_bytes_ + max_table_input_bytes / 2;
}

std::string_view ItemSet::settle(size_t width) {
    if (distinct_bytes_ == items_.size())
        return view(items_);
    switch (items_.size() <= max_table_input_bytes ? width : 0) {
    case 4: drop_repeats_by_table<uint32_t>(items_); break;
    case 8: drop_repeats_by_table<uint64_t>(items_); break;
    case 16: drop_repeats_by_table<__uint128_t>(items_); break;
    default: return sorted(width);
    }
    distinct_bytes_ = items_.size();
    return view(items_);
}

std::string_view ItemSet::sorted(size_t width) {
    sort_by_width(items_, width, true);
    distinct_bytes_ = items_.size();
    return view(items_);
}

void ItemSet::drop_with_bits(uint32_t mask) {
    auto* const items = reinterpret_cast<uint32_t*>(items_.data());
    size_t kept = 0;
    for (const uint32_t item : std::span(items, items_.size() / sizeof(uint32_t))) {
        items[kept] = item;
        kept += (item & mask) == 0 ? 1 : 0;
    }
    distinct_bytes_ = distinct_bytes_ == items_.size() ? kept * sizeof(uint32_t) : 0;
    items_.resize(kept * sizeof(uint32_t));
}

void write_counted(std::string_view items, size_t width, Bytes& out) {
    put_varint(out, items.size() / width);
    put_bytes(out, items);
}

} // namespace parts
