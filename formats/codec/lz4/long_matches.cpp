#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/last_seen.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {
namespace {

PARTS_INLINE size_t write_long_matches(auto set, std::string_view plain, char* out) {
    constexpr size_t least_repeat = 16;
    const char* const data = plain.data();
    const size_t last = plain.size() - lz4_last_unmatched - least_repeat;
    const size_t limit = plain.size() - lz4_last_literals;
    LastSeen<12> seen(5, 0);
    const auto search = [&](size_t at) { return offset_to(seen.exchange(load<uint64_t>(data + at), at), at); };
    SequenceWriter writer(plain, out);
    size_t offset = 1;
    for (size_t at = 1; at + 64 < last; at = writer.covered()) {
        uint64_t starts = equal_bits_64(set, data + at, data + at - offset);
#pragma GCC unroll 4
        for (size_t run = 1; run < least_repeat; run *= 2)
            starts &= starts >> run;
        if (starts != 0) {
            at += std::countr_zero(starts);
            // An offset that spans several values would hide the likeness of neighbours.
            if (const size_t nearer = search(at);
                nearer < offset && equal_bits(set, data + at, data + at - nearer) == UINT32_MAX) [[unlikely]]
                offset = nearer;
            writer.add(set, at, match_end(set, data, at + least_repeat, offset, limit), offset);
            continue;
        }
        // The steps grow where nothing is found.
        for (size_t tries = 64;; at += tries++ / 64) {
            if (at >= last)
                return writer.finish();
            offset = search(at);
            if (load<uint32_t>(data + at) == load<uint32_t>(data + at - offset))
                break;
        }
        writer.add(set, match_begin(set, data, at, offset, writer.covered()),
                   match_end(set, data, at + lz4_min_match, offset, limit), offset);
    }
    return writer.finish();
}

} // namespace

size_t encode_long_matches(const Lz4Encoder& /*how*/, const PlainBlock& block, char* out, Instructions instructions) {
    return with_instructions(instructions, [&](auto set) { return write_long_matches(set, block.bytes, out); });
}

} // namespace parts
