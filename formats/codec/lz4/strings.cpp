#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/last_seen.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {
namespace {

/// Adds the match around `at`, of any length, if there is one.
PARTS_INLINE void add_match_around(auto set, std::string_view plain, size_t at, size_t offset, SequenceWriter& writer) {
    // Without this, each string inside a long match would compare all of it again.
    if (writer.covered() >= at + compared_bytes)
        return;
    const size_t begin = match_begin(set, plain.data(), at, offset, writer.covered());
    const size_t end = match_end(set, plain.data(), at, offset, plain.size() - lz4_last_literals);
    if (end >= begin + lz4_min_match)
        writer.add(set, begin, end, offset);
}

PARTS_INLINE size_t write_strings(auto set, const Lz4Encoder how, std::string_view plain,
                                  std::span<const uint32_t> ends, char* out) {
    const char* const data = plain.data();
    const char* const keys = data - how.key;
    const char* const short_keys = data - how.short_key;
    const unsigned unused_bits = 64 - 8 * how.key;
    LastSeen<12> by_key(how.key, compared_bytes);
    LastSeen<10> by_short_key(std::max<size_t>(how.short_key, 1), compared_bytes);
    Batch<uint32_t> places{};
    Batch<uint16_t> offsets{};
    Batch<uint16_t> short_offsets{};
    const auto search = [&](auto& seen, const char* from, size_t count, Batch<uint16_t>& found) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; ++i)
            found[i] = seen.exchange(load<uint64_t>(from + places[i]), places[i]);
        for (size_t i = 0; i < lz4_batch; ++i)
            found[i] = offset_to(found[i], places[i]);
    };
    SequenceWriter writer(plain, out);
    while (!ends.empty()) {
        const size_t count = std::min(lz4_batch, ends.size());
        std::ranges::copy(ends.first(count), places.begin());
        ends = ends.subspan(count);
        search(by_key, keys, count, offsets);
        if (how.short_key != 0) {
            search(by_short_key, short_keys, count, short_offsets);
#pragma GCC unroll 4
            for (size_t i = 0; i < count; ++i) {
                const char* const key = keys + places[i];
                const uint64_t difference = load<uint64_t>(key) ^ load<uint64_t>(key - offsets[i]);
                offsets[i] = if_zero<size_t>(difference << unused_bits, offsets[i], short_offsets[i]);
            }
        }
        for (size_t i = 0; i < count; ++i) {
            const size_t at = places[i];
            const size_t offset = offsets[i];
            const char* const earlier = data - offset;
            const uint32_t before = ~equal_bits(set, data + at - compared_bytes, earlier + at - compared_bytes);
            const uint32_t after = ~equal_bits(set, data + at, earlier + at);
            if (before != 0 && after != 0) [[likely]] {
                const size_t begin = std::max(at - static_cast<unsigned>(std::countl_zero(before)), writer.covered());
                const size_t end = at + static_cast<unsigned>(std::countr_zero(after));
                if (end >= begin + lz4_min_match) [[likely]]
                    writer.add(set, begin, end, offset);
            } else {
                add_match_around(set, plain, at, offset, writer);
            }
        }
    }
    return writer.finish();
}

} // namespace

size_t encode_strings(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions) {
    const size_t last = block.bytes.size() - lz4_last_unmatched - compared_bytes;
    const std::span<const uint32_t> ends(std::ranges::upper_bound(block.value_ends, compared_bytes),
                                         std::ranges::upper_bound(block.value_ends, last));
    return with_instructions(instructions, [&](auto set) { return write_strings(set, how, block.bytes, ends, out); });
}

} // namespace parts
