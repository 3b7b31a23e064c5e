#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/last_seen.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {
namespace {

/// For each word of a batch, the earlier one that is most like it.
struct BestMatches {
    Batch<uint32_t> difference; ///< Of their lower halves.
    Batch<uint32_t> offset;
};

/// Like LastSeen, but an entry has the word's lower half above its place, so that no match needs a look at the block.
template <unsigned bits>
class LastWords {
public:
    PARTS_INLINE LastWords(size_t key_bytes, uint32_t first_half, size_t first_place)
        : dropped_bits_(64 - 8 * key_bytes) {
        if (key_bytes != 0)
            entries_.fill(uint64_t{first_half} << 32 | first_place);
    }

    PARTS_INLINE void improve(const Batch<uint32_t>& halves, const Batch<uint64_t>& entries, uint32_t place,
                              BestMatches& best) {
        if (dropped_bits_ >= 32)
            return;
        Batch<uint32_t> slots; // NOLINT(*-member-init)
        Batch<uint64_t> found; // NOLINT(*-member-init)
        for (size_t i = 0; i < lz4_batch; ++i)
            slots[i] = (halves[i] >> dropped_bits_) * 0x9E3779B1 >> (32 - bits);
#pragma GCC unroll 8
        for (size_t i = 0; i < lz4_batch; ++i)
            found[i] = std::exchange(entries_[slots[i]], entries[i]);
        const auto* pairs = reinterpret_cast<const char*>(found.data());
        for (size_t i = 0; i < lz4_batch; ++i, place += 8) {
            const uint32_t offset = place - load<uint32_t>(pairs + 8 * i);
            const uint32_t out_of_reach = offset >> 16 != 0 ? UINT32_MAX : 0;
            const uint32_t difference = (load<uint32_t>(pairs + 8 * i + 4) ^ halves[i]) | out_of_reach;
            const uint32_t least = std::min(difference, best.difference[i]);
            const uint32_t known = best.offset[i];
            best.offset[i] = least == best.difference[i] ? known : offset;
            best.difference[i] = least;
        }
    }

private:
    unsigned dropped_bits_;
    std::array<uint64_t, size_t{1} << bits> entries_;
};

/// Each word becomes one sequence: its bytes up to the last that differs are literals, and the others match.
PARTS_INLINE void write_matches(const Batch<uint32_t>& halves, const BestMatches& best, size_t count,
                                SequenceWriter& writer) {
    Batch<uint32_t> literals; // NOLINT(*-member-init)
    Batch<uint64_t> heads;    // NOLINT(*-member-init)
    for (size_t i = 0; i < lz4_batch; ++i) {
        const auto is_zero = [&](unsigned bits) { return static_cast<uint32_t>(best.difference[i] >> bits == 0); };
        const uint32_t matching = is_zero(0) + is_zero(8) + is_zero(16) + is_zero(24);
        literals[i] = 4 - matching;
        heads[i] = uint64_t{halves[i]} << 8 | (literals[i] << 4 | matching);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i)
        writer.add_word(heads[i], literals[i], best.offset[i]);
}

PARTS_INLINE size_t write_words(auto set, const Lz4Encoder how, std::string_view plain, char* out) {
    const char* const data = plain.data();
    const size_t first = how.phase;
    const size_t end = plain.size() - lz4_last_unmatched - 8;
    const auto upper_half = load<uint32_t>(data + first + 4);
    if (load<uint32_t>(data + first + 12) != upper_half)
        return 0;
    LastWords<13> by_key(how.key, load<uint32_t>(data + first), first);
    LastWords<10> by_short_key(how.short_key, load<uint32_t>(data + first), first);
    LongMatchWatch watch;
    SequenceWriter writer(plain, out);
    writer.add(set, first + 12, first + 16, 8);
    Batch<uint64_t> last_words{};
    while (writer.covered() < end) {
        const auto begin = static_cast<uint32_t>(writer.covered());
        const size_t count = std::min(lz4_batch, (end - begin + 7) / 8);
        const char* words = data + begin;
        if (count < lz4_batch) {
            last_words.fill(uint64_t{upper_half} << 32);
            words = static_cast<const char*>(std::memcpy(last_words.data(), words, 8 * count));
        }
        std::array<uint32_t, lz4_batch + 1> with_previous; // NOLINT(*-member-init)
        Batch<uint32_t> halves;                            // NOLINT(*-member-init)
        Batch<uint64_t> entries;                           // NOLINT(*-member-init)
        BestMatches best;                                  // NOLINT(*-member-init)
        uint64_t differences = 0;
        with_previous[0] = load<uint32_t>(data + begin - 8);
        for (size_t i = 0; i < lz4_batch; ++i) {
            const auto word = load<uint64_t>(words + 8 * i);
            differences |= word ^ uint64_t { upper_half } << 32;
            with_previous[i + 1] = halves[i] = static_cast<uint32_t>(word);
            entries[i] = word << 32 | (begin + 8 * i);
        }
        for (size_t i = 0; i < lz4_batch; ++i) {
            best.difference[i] = halves[i] ^ with_previous[i];
            best.offset[i] = 8;
        }
        by_key.improve(halves, entries, begin, best);
        by_short_key.improve(halves, entries, begin, best);
        watch.sample(best.offset, count);
        if (differences >> 32 != 0 || watch.objects())
            return 0;
        write_matches(halves, best, count, writer);
    }
    return writer.finish();
}

} // namespace

size_t encode_words(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions) {
    return with_instructions(instructions, [&](auto set) { return write_words(set, how, block.bytes, out); });
}

} // namespace parts
