#include "formats/column/aggregate/item_set.h"

#include <algorithm>
#include <array>

namespace parts {
namespace {

template <class T>
void radix_sort(std::span<T> items) {
    std::array<std::array<uint32_t, 256>, sizeof(T)> starts{};
    for (const T item : items)
        for (size_t digit = 0; digit < sizeof(T); ++digit)
            ++starts[digit][item >> digit * 8 & 0xFF];
    Buffer<T> spare(items.size());
    T* from = items.data();
    T* to = spare.data();
    for (size_t digit = 0; digit < sizeof(T); ++digit) {
        if (starts[digit][from[0] >> digit * 8 & 0xFF] == items.size())
            continue;
        uint32_t start = 0;
        for (uint32_t& count : starts[digit])
            start += std::exchange(count, start);
        for (size_t i = 0; i < items.size(); ++i)
            to[starts[digit][from[i] >> digit * 8 & 0xFF]++] = from[i];
        std::swap(from, to);
    }
    if (from != items.data())
        std::copy_n(from, items.size(), items.data());
}

template <class T>
void sort_as(Bytes& bytes, bool drop_repeats) {
    const std::span<T> items(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
    if constexpr (sizeof(T) <= 8) {
        if (items.size() > 64 && items.size() <= UINT32_MAX)
            radix_sort(items);
        else
            std::sort(items.begin(), items.end());
    } else {
        std::sort(items.begin(), items.end());
    }
    if (drop_repeats)
        bytes.resize((std::unique(items.begin(), items.end()) - items.begin()) * sizeof(T));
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
    return is_due(width);
}

std::string_view ItemSet::settle(size_t width) {
    return distinct_bytes_ == items_.size() ? view(items_) : sorted(width);
}

std::string_view ItemSet::sorted(size_t width) {
    sort_by_width(items_, width, true);
    distinct_bytes_ = items_.size();
    return view(items_);
}

void ItemSet::drop_with_bits(uint32_t mask) {
    settle(sizeof(uint32_t));
    auto* const first = reinterpret_cast<uint32_t*>(items_.data());
    const auto* const end = std::remove_if(first, first + items_.size() / sizeof(uint32_t),
                                           [mask](uint32_t item) { return (item & mask) != 0; });
    distinct_bytes_ = (end - first) * sizeof(uint32_t);
    items_.resize(distinct_bytes_);
}

void write_counted(std::string_view items, size_t width, Bytes& out) {
    put_varint(out, items.size() / width);
    put_bytes(out, items);
}

} // namespace parts
