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

/// Like LastSeen, for a batch at once. Above its place, an entry has more bits of the hash, which show a false find.
template <unsigned bits>
class LastEndings {
public:
    PARTS_INLINE explicit LastEndings(size_t key_bytes) : dropped_bits_(32 - 8 * key_bytes) {
        if (key_bytes != 0)
            entries_.fill(compared_bytes);
    }

    /// Sets each offset for which the key is found, or with `takes_any` all.
    PARTS_INLINE void search(const Batch<uint32_t>& endings, const Batch<uint32_t>& places, size_t count,
                             bool takes_any, Batch<uint32_t>& offsets) {
        Batch<uint32_t> slots; // NOLINT(*-member-init)
        Batch<uint32_t> own;   // NOLINT(*-member-init)
        Batch<uint32_t> found{};
        for (size_t i = 0; i < lz4_batch; ++i) {
            const uint32_t hash = (endings[i] >> dropped_bits_) * 0x9E3779B1;
            slots[i] = hash >> (32 - bits);
            own[i] = (hash << bits & ~place_mask) | (places[i] & place_mask);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < count; ++i)
            found[i] = std::exchange(entries_[slots[i]], own[i]);
        // The entries of one key, near enough for LZ4, differ in their low 16 bits only.
        const uint32_t checked = takes_any ? 0 : 0xFFFF0000;
        for (size_t i = 0; i < lz4_batch; ++i) {
            const uint32_t offset = std::max((own[i] - found[i]) & 0xFFFF, 1U);
            const uint32_t known = offsets[i];
            offsets[i] = ((own[i] - found[i]) & checked) == 0 ? offset : known;
        }
    }

private:
    static constexpr uint32_t place_mask = (1 << 20) - 1;

    unsigned dropped_bits_;
    std::array<uint32_t, size_t{1} << bits> entries_;
};

PARTS_INLINE size_t write_strings(auto set, const Lz4Encoder how, std::string_view plain,
                                  std::span<const uint32_t> ends, char* out) {
    const char* const data = plain.data();
    LastEndings<12> by_key(how.key);
    LastEndings<10> by_short_key(how.short_key);
    Batch<uint32_t> places{};
    Batch<uint32_t> endings{};
    Batch<uint32_t> offsets{};
    Batch<uint32_t> equal_before{};
    Batch<uint32_t> equal_after{};
    uint32_t last_place = compared_bytes;
    SequenceWriter writer(plain, out);
    while (!ends.empty()) {
        const size_t count = std::min(lz4_batch, ends.size());
        std::memcpy(places.data(), ends.data(), count * sizeof(uint32_t));
        ends = ends.subspan(count);
        if (how.key == 0) {
            offsets[0] = places[0] - std::exchange(last_place, places[count - 1]);
            for (size_t i = 1; i < lz4_batch; ++i)
                offsets[i] = places[i] - places[i - 1];
            for (uint32_t& offset : offsets)
                offset = std::clamp<uint32_t>(offset, 1, UINT16_MAX);
        } else {
#pragma GCC unroll 8
            for (size_t i = 0; i < count; ++i)
                endings[i] = load<uint32_t>(data + places[i] - sizeof(uint32_t));
            if (how.short_key != 0)
                by_short_key.search(endings, places, count, true, offsets);
            by_key.search(endings, places, count, how.short_key == 0, offsets);
        }
#pragma GCC unroll 2
        for (size_t i = 0; i < count; ++i) {
            const char* const here = data + places[i];
            const char* const earlier = here - offsets[i];
            const uint32_t before = ~equal_bits(set, here - compared_bytes, earlier - compared_bytes);
            equal_before[i] = std::countl_zero(before);
            equal_after[i] = trailing_zeros(set, ~uint64_t{equal_bits(set, here, earlier)});
        }
        for (size_t i = 0; i < count; ++i) {
            const size_t at = places[i];
            if ((equal_before[i] | equal_after[i]) >= compared_bytes) [[unlikely]] {
                add_match_around(set, plain, at, offsets[i], writer);
                continue;
            }
            const size_t begin = std::max(at - equal_before[i], writer.covered());
            const size_t end = at + equal_after[i];
            if (end >= begin + lz4_min_match) [[likely]]
                writer.add(set, begin, end, offsets[i]);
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
