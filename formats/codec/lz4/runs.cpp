#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/last_seen.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {
namespace {

/// Appends the place of each set bit, and up to 8 more items.
PARTS_INLINE uint32_t* append_set_bits(auto set, uint64_t bits, uint32_t first, uint32_t* out) {
    uint32_t* const end = out + std::popcount(bits);
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; ++i, bits &= bits - 1)
            *out++ = first + trailing_zeros(set, bits);
    } while (bits != 0);
    return end;
}

/// Adds a run, or the run together with the literals before it, where all of that was seen earlier.
PARTS_INLINE void add_run_or_repeat(auto set, const char* data, size_t begin, size_t end, size_t offset, auto& seen,
                                    SequenceWriter& writer) {
    const size_t first = std::max<size_t>(writer.covered(), 1);
    const size_t earlier = offset_to(seen.exchange(load<uint64_t>(data + first), first), first);
    const size_t equal = trailing_zeros(set, ~uint64_t{equal_bits(set, data + first, data + first - earlier)});
    const uint64_t missing = end - std::min(end, first + equal);
    writer.add(set, if_zero(missing, first, begin), end, if_zero(missing, earlier, offset));
}

template <bool remembers>
PARTS_INLINE size_t write_runs(auto set, const Lz4Encoder how, std::string_view plain, char* out) {
    constexpr size_t batch_edges = 1024;
    const char* const data = plain.data();
    const size_t size = plain.size();
    const size_t offset = how.stride;
    LastSeen<remembers ? 12 : 1> seen(remembers ? how.key : 1, 0);
    SequenceWriter writer(plain, out);
    // Where matches begin and end, in turns.
    std::array<uint32_t, batch_edges + 80> edges; // NOLINT(*-member-init)
    uint32_t* edge = edges.data();
    uint64_t equal = equal_bits_64(set, data + offset, data);
    uint64_t starts_before = 0;
    uint64_t inside_before = 0;
    for (size_t at = offset; at < size;) {
        for (; at < size && edge < edges.data() + batch_edges; at += 64) {
            const uint64_t next = at + 64 < size ? equal_bits_64(set, data + at + 64, data + at + 64 - offset) : 0;
            // Four equal bytes start at these bits, and lie on the next ones.
            const uint64_t pairs = equal & (equal >> 1 | next << 63);
            const uint64_t starts = pairs & (pairs >> 2 | (next & next >> 1) << 62);
            const uint64_t wide = starts | starts << 1 | starts_before >> 63;
            const uint64_t inside = wide | wide << 2 | (starts_before | starts_before << 1) >> 62;
            edge = append_set_bits(set, inside ^ (inside << 1 | inside_before >> 63), at, edge);
            equal = next;
            starts_before = starts;
            inside_before = inside;
        }
        if (at >= size)
            *edge++ = static_cast<uint32_t>(size);
        const uint32_t* pair = edges.data();
        for (; pair + 1 < edge && pair[0] + lz4_last_unmatched <= size; pair += 2) {
            const size_t end = std::min<size_t>(pair[1], size - lz4_last_literals);
            if constexpr (remembers)
                add_run_or_repeat(set, data, pair[0], end, offset, seen, writer);
            else
                writer.add(set, pair[0], end, offset);
        }
        const size_t open = (edge - edges.data()) % 2;
        edges[0] = open != 0 ? edge[-1] : 0;
        edge = edges.data() + open;
    }
    return writer.finish();
}

} // namespace

size_t encode_runs(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions) {
    return with_instructions(instructions, [&](auto set) {
        return how.key != 0 ? write_runs<true>(set, how, block.bytes, out)
                            : write_runs<false>(set, how, block.bytes, out);
    });
}

} // namespace parts
