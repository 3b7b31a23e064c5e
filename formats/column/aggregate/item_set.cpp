#include "formats/column/aggregate/item_set.h"

#include "formats/base/instructions.h"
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

/// Gives each item one place in a table, and so has no branch. Moves those that find their place free to the front,
/// and after them those that find another item there. Returns both counts. No item is zero, which marks a free place.
template <class T>
std::pair<size_t, size_t> sift_by_table(std::span<T> items, uint64_t factor) {
    const size_t slots = std::bit_ceil(items.size() * (items.size() <= 512 ? 8 : 2));
    thread_local Buffer<T> kept_room;
    Buffer<T> large_room;
    Buffer<T>& room = slots <= 4096 ? kept_room : large_room;
    room.clear();
    room.resize(slots + items.size());
    T* const table = room.data();
    T* const met = std::fill_n(table, slots, T{0});
    const int unused_bits = std::countl_zero(slots - 1);
    with_best_instructions([=] {
        for (size_t i = 0; i < items.size(); ++i) {
            const T item = items[i];
            const T word = sizeof(T) > sizeof(uint32_t) ? item ^ item >> 4 * sizeof(T) : item;
            T& place = table[static_cast<uint64_t>(word) * factor >> unused_bits];
            const T holder = met[i] = place;
            place = holder | (item & -static_cast<T>(holder == 0));
        }
    });
    size_t first = 0;
    size_t unknown = 0;
    for (size_t i = 0; i < items.size(); ++i) {
        const T item = items[i];
        const T holder = met[i];
        items[first] = table[unknown] = item;
        first += holder == 0 ? 1 : 0;
        unknown += std::min<T>(holder, holder ^ item) != 0 ? 1 : 0;
    }
    std::copy_n(table, unknown, items.data() + first);
    return {first, unknown};
}

/// Faster than sorting for as long as its table stays in cache.
template <class T>
void drop_repeats_by_table(Bytes& bytes) {
    T* const all = reinterpret_cast<T*>(bytes.data());
    const size_t count = bytes.size() / sizeof(T);
    std::span<T> items(all, std::remove(all, all + count, T{0}));
    const bool has_zero = items.size() != count;
    for (const uint64_t factor : {0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93}) {
        if (items.size() <= 4)
            break;
        const auto [first, unknown] = sift_by_table(items, factor);
        items = items.subspan(first, unknown);
    }
    std::sort(items.begin(), items.end());
    T* end = std::unique(items.data(), items.data() + items.size());
    if (has_zero)
        *end++ = 0;
    bytes.resize((end - all) * sizeof(T));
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
