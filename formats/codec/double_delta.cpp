#include "formats/codec/bit_stream.h"
#include "formats/codec/method.h"

#include <algorithm>
#include <array>
#include <bit>

// Must agree with ClickHouse's CompressionCodecDoubleDelta.

namespace parts {
namespace {

/// The bits that hold a change, by the number of ones in its prefix.
constexpr std::array<unsigned, 6> change_bits{0, 6, 8, 11, 31, 63};
constexpr unsigned longest_change_prefix = 5;

/// The ones in the prefix, by the bits that a change's size needs.
constexpr auto prefix_for_width = [] {
    std::array<uint8_t, 64> ones{};
    for (size_t width = 0; width < ones.size(); ++width)
        ones[width] = static_cast<uint8_t>(std::lower_bound(change_bits.begin() + 1, change_bits.end(), width) -
                                           change_bits.begin());
    return ones;
}();

// Noisy times have changes of every length and both signs, so a branch on either would often be guessed wrong.

[[gnu::always_inline]] inline void write_change(int64_t change, BitWriter& bits) {
    const uint64_t negative = change < 0 ? 1 : 0;
    const uint64_t is_zero = change == 0 ? 1 : 0;
    const uint64_t size_less_one = (static_cast<uint64_t>(change) ^ -negative) + negative + is_zero - 1;
    const unsigned ones = prefix_for_width[std::bit_width(size_less_one)];
    if (ones == longest_change_prefix) [[unlikely]] {
        bits.write(((1U << ones) - 1) << 1 | negative, ones + 1);
        bits.write(size_less_one, change_bits[ones]);
        return;
    }
    const uint64_t code = (((uint64_t{1} << ones) - 1) << 2 | negative) << change_bits[ones] | size_less_one;
    bits.write(code & (is_zero - 1), 1 + static_cast<unsigned>((ones + 1 + change_bits[ones]) & (is_zero - 1)));
}

[[gnu::always_inline]] inline uint64_t read_change(BitReader& bits) {
    const uint64_t word = bits.peek();
    if (word >> 56 == 0) {
        bits.skip(1);
        return 0;
    }
    const auto ones = static_cast<unsigned>(std::countl_one(word));
    if (ones >= longest_change_prefix) [[unlikely]] {
        bits.skip(longest_change_prefix);
        const bool negative = bits.read(1) != 0;
        const uint64_t size_less_one = bits.read(change_bits.back());
        return negative ? ~size_less_one : size_less_one + 1;
    }
    const uint64_t unless_zero = -(word >> 63);
    const uint64_t from_sign = word << (ones + 1);
    const uint64_t negative = from_sign >> 63;
    const uint64_t size_less_one = from_sign >> (63 - change_bits[ones]) & ~(UINT64_MAX << change_bits[ones]);
    bits.skip(1 + static_cast<unsigned>((ones + 1 + change_bits[ones]) & unless_zero));
    return ((size_less_one ^ -negative) + 1 - negative) & unless_zero;
}

void encode_double_delta(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const std::string_view items = write_head(step.width, plain, out);
    put(out, static_cast<uint32_t>(items.size() / step.width));
    with_item_type("DoubleDelta", step.width, [&]<class T>(T previous) {
        const char* at = items.data();
        const char* const end = at + items.size();
        const auto next_delta = [&] {
            const T item = load<T>(std::exchange(at, at + sizeof(T)));
            return static_cast<T>(item - std::exchange(previous, item));
        };
        T delta = 0;
        for (int verbatim = 0; verbatim < 2 && at != end; ++verbatim)
            put(out, delta = next_delta());
        // The longest code for its size is that of a 2-byte item, with 37 bits.
        BitWriter bits(out, 3 * items.size());
        while (at != end) {
            const T before = std::exchange(delta, next_delta());
            write_change(static_cast<std::make_signed_t<T>>(delta - before), bits);
        }
        bits.finish();
    });
}

void decode_double_delta(std::string_view payload, std::span<char> plain) {
    const size_t width = read_head("DoubleDelta", payload, plain);
    const size_t verbatim = std::min(plain.size(), 2 * width);
    if (payload.size() < 4 + verbatim || load<uint32_t>(payload.data()) != plain.size() / width)
        throw bad_payload("DoubleDelta");
    with_item_type("DoubleDelta", width, [=]<class T>(T item) {
        BitReader bits(payload.substr(4 + verbatim));
        T delta = 0;
        for (size_t at = 0; at < plain.size(); at += sizeof(T)) {
            delta = at < verbatim ? load<T>(&payload[4 + at]) : static_cast<T>(delta + read_change(bits));
            if (bits.overran())
                throw bad_payload("DoubleDelta");
            item += delta;
            store(&plain[at], item);
        }
    });
}

} // namespace

const CodecMethod double_delta_codec{.name = "DoubleDelta",
                                     .byte = 0x94,
                                     .max_expansion = 64,
                                     .bind = bind_item_width,
                                     .encode = encode_double_delta,
                                     .decode = decode_double_delta};

} // namespace parts
