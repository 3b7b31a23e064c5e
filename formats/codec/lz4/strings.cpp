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
class LastEndings {
public:
    PARTS_INLINE explicit LastEndings(size_t key_bytes) : dropped_bits_(32 - 8 * key_bytes) {
        if (key_bytes != 0)
            entries_.fill(compared_bytes);
    }

    /// Replaces each distance for which the key is found.
    PARTS_INLINE void search(const Batch<uint32_t>& endings, const Batch<uint32_t>& places,
                             Batch<uint32_t>& distances) {
        Batch<uint32_t> slots; // NOLINT(*-member-init)
        Batch<uint32_t> own;   // NOLINT(*-member-init)
        Batch<uint32_t> found; // NOLINT(*-member-init)
        for (size_t i = 0; i < lz4_batch; ++i) {
            const uint32_t hash = (endings[i] >> dropped_bits_) * 0x9E3779B1;
            slots[i] = hash >> (32 - bits);
            own[i] = (hash << bits & ~place_mask) | (places[i] & place_mask);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < lz4_batch; ++i)
            found[i] = std::exchange(entries_[slots[i]], own[i]);
        // The entries of one key, near enough for LZ4, differ in their low 16 bits only.
        for (size_t i = 0; i < lz4_batch; ++i) {
            const uint32_t known = distances[i];
            distances[i] = (own[i] - found[i]) >> 16 == 0 ? own[i] - found[i] : known;
        }
    }

private:
    static constexpr unsigned bits = 12;
    static constexpr uint32_t place_mask = (1 << 20) - 1;

    unsigned dropped_bits_;
    std::array<uint32_t, size_t{1} << bits> entries_;
};

/// For each string of a batch, how far back the one lies that is most like it.
class EarlierStrings {
public:
    PARTS_INLINE explicit EarlierStrings(size_t key_bytes) : key_bytes_(key_bytes), by_key_(key_bytes) {
        by_last_byte_.fill(compared_bytes);
    }

    PARTS_INLINE void find(const char* data, const Batch<uint32_t>& places, Batch<uint32_t>& offsets) {
        if (key_bytes_ == 0) {
            offsets[0] = places[0] - std::exchange(last_place_, places.back());
            for (size_t i = 1; i < lz4_batch; ++i)
                offsets[i] = places[i] - places[i - 1];
        } else {
            Batch<uint32_t> endings; // NOLINT(*-member-init)
#pragma GCC unroll 8
            for (size_t i = 0; i < lz4_batch; ++i) {
                const char* const end = data + places[i];
                endings[i] = load<uint32_t>(end - sizeof(uint32_t));
                offsets[i] = std::exchange(by_last_byte_[load<uint8_t>(end - 1)], places[i]);
            }
            for (size_t i = 0; i < lz4_batch; ++i)
                offsets[i] = places[i] - offsets[i];
            by_key_.search(endings, places, offsets);
        }
        for (uint32_t& offset : offsets)
            offset = std::max(offset & 0xFFFF, 1U);
    }

private:
    size_t key_bytes_;
    LastEndings by_key_;
    std::array<uint32_t, 256> by_last_byte_; // NOLINT(*-member-init)
    uint32_t last_place_ = compared_bytes;
};

PARTS_INLINE size_t write_strings(auto set, const Lz4Encoder how, std::string_view plain,
                                  std::span<const uint32_t> ends, char* out) {
    const char* const data = plain.data();
    EarlierStrings earlier_strings(how.key);
    Batch<uint32_t> places;  // NOLINT(*-member-init)
    Batch<uint32_t> offsets; // NOLINT(*-member-init)
    Batch<uint32_t> begins{};
    Batch<uint32_t> match_ends{};
    SequenceWriter writer(plain, out);
    while (!ends.empty()) {
        const size_t count = std::min(lz4_batch, ends.size());
        std::fill(std::copy_n(ends.data(), count, places.data()), places.data() + lz4_batch, ends[count - 1]);
        ends = ends.subspan(count);
        earlier_strings.find(data, places, offsets);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; ++i) {
            const char* const here = data + places[i];
            const char* const earlier = here - offsets[i];
            begins[i] = std::countl_zero(~equal_bits(set, here - compared_bytes, earlier - compared_bytes));
            match_ends[i] = trailing_zeros(set, uint64_t{equal_bits(set, here, earlier)} + 1);
        }
        // A match that may go on is marked by an end of 0.
        for (size_t i = 0; i < lz4_batch; ++i) {
            match_ends[i] = (begins[i] | match_ends[i]) >= compared_bytes ? 0 : places[i] + match_ends[i];
            begins[i] = places[i] - begins[i];
        }
#pragma GCC unroll 2
        for (size_t i = 0; i < count; ++i) {
            const size_t begin = std::max<size_t>(begins[i], writer.covered());
            const size_t end = match_ends[i];
            if (end >= begin + lz4_min_match && begin - writer.covered() <= SequenceWriter::most_short_literals)
                [[likely]]
                writer.add_short(set, begin, end, offsets[i]);
            else if (end == 0)
                add_match_around(set, plain, places[i], offsets[i], writer);
            else if (end >= begin + lz4_min_match)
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
