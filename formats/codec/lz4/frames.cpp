#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/last_seen.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {
namespace {

/// A frame is named by the place of its key, which is its end.
template <bool is_thorough>
PARTS_INLINE size_t write_frames(auto set, const Lz4Encoder how, std::string_view plain, char* out) {
    const char* const data = plain.data();
    const size_t stride = how.stride;
    const size_t key = how.key;
    const size_t between = how.between;
    const size_t end = plain.size() - lz4_last_unmatched - 8;
    const unsigned unused_bits = 64 - 8 * key;
    const uint64_t before_frame = UINT64_MAX >> 1 >> (8 * stride - 1);
    LastSeen<13> seen(key, 8);
    Batch<uint16_t> offsets{};
    LongMatchWatch watch;
    SequenceWriter writer(plain, out);
    for (size_t begin = 5 * stride - key; begin < end; begin += lz4_batch * stride) {
        const size_t count = std::min(lz4_batch, (end - begin + stride - 1) / stride);
#pragma GCC unroll 4
        for (size_t i = 0, at = begin; i < count; ++i, at += stride) {
            if constexpr (is_thorough)
                seen.exchange(load<uint64_t>(data + at - between), at - between);
            offsets[i] = seen.exchange(load<uint64_t>(data + at), at);
        }
        auto place = static_cast<uint16_t>(begin);
        for (uint16_t& offset : offsets) {
            offset = offset_to(offset, place);
            place += how.stride;
        }
        watch.sample(offsets, count);
        if (watch.objects())
            return 0;
#pragma GCC unroll 2
        for (size_t i = 0, at = begin; i < count; ++i, at += stride) {
            const char* const word = is_thorough ? data + at + key - 8 : data + at;
            const uint64_t difference = load<uint64_t>(word) ^ load<uint64_t>(word - offsets[i]);
            if constexpr (is_thorough) {
                const size_t equal = static_cast<unsigned>(std::countl_zero(difference | before_frame)) / 8;
                writer.add_if_zero(set, difference >> 32, at + key - equal, equal, offsets[i]);
            } else {
                writer.add_if_zero(set, difference << unused_bits, at, key, offsets[i]);
            }
        }
    }
    return writer.finish();
}

} // namespace

size_t encode_frames(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions) {
    return with_instructions(instructions, [&](auto set) {
        return how.between != 0 ? write_frames<true>(set, how, block.bytes, out)
                                : write_frames<false>(set, how, block.bytes, out);
    });
}

} // namespace parts
