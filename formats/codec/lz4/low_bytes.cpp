#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/last_seen.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {
namespace {

/// Takes the low byte of each item. Returns whether the items are equal in all others.
template <class Item>
PARTS_INLINE bool take_low_bytes(const char* items, size_t count, char* low) {
    const auto first = load<Item>(items);
    Item differences = 0;
    const auto take = [&](size_t i) {
        const auto item = load<Item>(items + i * sizeof(Item));
        differences |= item ^ first;
        return static_cast<char>(item);
    };
    size_t done = 0;
    for (; done + lz4_batch <= count; done += lz4_batch) {
        Batch<char> taken; // NOLINT(*-member-init)
        for (size_t i = 0; i < lz4_batch; ++i)
            taken[i] = take(done + i);
        std::memcpy(low + done, taken.data(), taken.size());
    }
    for (; done < count; ++done)
        low[done] = take(done);
    return differences >> 8 == 0;
}

/// Some items that repeat earlier ones. With them goes the item before, but for its low byte.
struct ItemMatch {
    uint32_t end;
    uint32_t distance;
};

/// Finds the matches in one stretch of the low bytes. Each search must wait for the one before, so several stretches
/// are searched in turns.
struct StretchSearch {
    size_t at;
    size_t end;
    ItemMatch* found;

    template <size_t width>
    PARTS_INLINE void step(auto set, const char* low, auto& seen) {
        size_t distance = static_cast<uint16_t>(at - seen.exchange(load<uint64_t>(low + at), at));
        if (distance - 1 >= UINT16_MAX / width) [[unlikely]]
            distance = 1;
        if (const uint32_t different = ~equal_bits(set, low + at, low + at - distance)) [[likely]]
            at += static_cast<unsigned>(std::countr_zero(different));
        else
            at = match_end(set, low, at, distance, end);
        *found++ = {static_cast<uint32_t>(at++), static_cast<uint32_t>(distance)};
    }
};

template <class Item>
PARTS_INLINE size_t write_low_bytes(auto set, size_t key_items, std::string_view plain, char* out) {
    constexpr size_t width = sizeof(Item);
    constexpr size_t stretches = 3;
    const size_t count = plain.size() / width;
    thread_local Bytes low_bytes;
    thread_local Buffer<ItemMatch> matches;
    low_bytes.resize(count);
    matches.resize(count);
    char* const low = low_bytes.data();
    if (!take_low_bytes<Item>(plain.data(), count, low))
        return 0;
    std::memset(low + count, 0, buffer_padding);

    const size_t last = count - (lz4_last_unmatched + width) / width;
    const auto bound = [&](size_t i) { return 1 + (last - 1) * i / stretches; };
    const auto start = [&](size_t i) { return StretchSearch{bound(i) + 1, bound(i + 1), matches.data() + bound(i)}; };
    std::array searches{start(0), start(1), start(2)};
    std::array seen{LastSeen<11>(key_items, 1), LastSeen<11>(key_items, 1), LastSeen<11>(key_items, 1)};
    while (searches[0].at < searches[0].end && searches[1].at < searches[1].end && searches[2].at < searches[2].end) {
#pragma GCC unroll 3
        for (size_t i = 0; i < stretches; ++i)
            searches[i].template step<width>(set, low, seen[i]);
    }
    SequenceWriter writer(plain, out);
#pragma GCC unroll 3
    for (size_t i = 0; i < stretches; ++i) {
        StretchSearch& search = searches[i];
        while (search.at < search.end)
            search.step<width>(set, low, seen[i]);
        search.found[-1].end = std::min<uint32_t>(search.found[-1].end, search.end);
        size_t begin = bound(i) * width + 1;
        for (const ItemMatch match : std::span(matches.data() + bound(i), search.found)) {
            const size_t end = match.end * width;
            if (width == 8 || end - begin >= lz4_min_match)
                writer.add(set, begin, end, match.distance * width);
            begin = end + 1;
        }
    }
    return writer.finish();
}

} // namespace

size_t encode_low_bytes(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions) {
    return with_instructions(instructions, [&](auto set) {
        switch (how.stride) {
        case 2: return write_low_bytes<uint16_t>(set, how.key, block.bytes, out);
        case 4: return write_low_bytes<uint32_t>(set, how.key, block.bytes, out);
        default: return write_low_bytes<uint64_t>(set, how.key, block.bytes, out);
        }
    });
}

} // namespace parts
