#include "formats/codec/bit_stream.h"
#include "formats/codec/method.h"

#include <algorithm>
#include <array>
#include <bit>

namespace parts {
namespace {

/// The bits that hold a change, by the number of ones in its prefix.
constexpr std::array<unsigned, 6> change_bits{0, 6, 8, 11, 31, 63};
constexpr unsigned longest_change_prefix = 5;

void write_change(int64_t change, BitWriter& bits) {
    if (change == 0) {
        bits.write(0, 1);
        return;
    }
    const uint64_t size_less_one = change < 0 ? ~change : change - 1;
    unsigned ones = 1;
    while (size_less_one >> change_bits[ones] != 0)
        ++ones;
    const unsigned zero = ones == longest_change_prefix ? 0 : 1;
    bits.write(((1U << ones) - 1) << (zero + 1) | (change < 0 ? 1U : 0U), ones + zero + 1);
    bits.write(size_less_one, change_bits[ones]);
}

uint64_t read_change(BitReader& bits) {
    const unsigned ones = std::min<unsigned>(std::countl_one(bits.peek()), longest_change_prefix);
    bits.skip(std::min(ones + 1, longest_change_prefix));
    if (ones == 0)
        return 0;
    const bool negative = bits.read(1) != 0;
    const uint64_t size_less_one = bits.read(change_bits[ones]);
    return negative ? ~size_less_one : size_less_one + 1;
}

void encode_double_delta(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const std::string_view items = write_head(step.width, plain, out);
    put(out, static_cast<uint32_t>(items.size() / step.width));
    with_item_type("DoubleDelta", step.width, [&]<class T>(T previous) {
        BitWriter bits(out);
        T previous_delta = 0;
        for (size_t at = 0; at < items.size(); at += sizeof(T)) {
            const T item = load<T>(&items[at]);
            const T delta = item - previous;
            if (at < 2 * sizeof(T))
                put(out, delta);
            else
                write_change(static_cast<std::make_signed_t<T>>(delta - previous_delta), bits);
            previous = item;
            previous_delta = delta;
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
