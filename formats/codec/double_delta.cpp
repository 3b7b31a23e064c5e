#include "formats/base/instructions.h"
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

/// A change is written as a prefix, a sign, and its size less one.
struct ChangeCode {
    uint64_t prefix = 0;
    uint64_t sign = 0;
    uint64_t size_mask = 0;
    uint64_t bits = 1;
};

/// By the leading zeros of twice the size less one, so that a change of 0 comes first. None has the longest prefix.
constexpr auto change_codes = [] {
    std::array<ChangeCode, 64> codes{};
    for (unsigned width = 0; width <= change_bits[longest_change_prefix - 1]; ++width) {
        const auto ones = std::lower_bound(change_bits.begin() + 1, change_bits.end(), width) - change_bits.begin();
        const uint64_t sign = uint64_t{1} << change_bits[ones];
        codes[63 - width] = {((uint64_t{1} << ones) - 1) * 4 * sign, sign, sign - 1, ones + 2UL + change_bits[ones]};
    }
    return codes;
}();

/// Steady series are taken this many items at a time.
constexpr size_t steady_items = 16;

// Noisy times have changes of every length and both signs, so a branch on either would often be guessed wrong.

PARTS_INLINE void write_change(int64_t change, BitWriter& bits) {
    const auto negative = static_cast<uint64_t>(change >> 63);
    const uint64_t size = (static_cast<uint64_t>(change) ^ negative) - negative;
    if (size > uint64_t{1} << change_bits[longest_change_prefix - 1]) [[unlikely]] {
        bits.write(((1U << longest_change_prefix) - 1) << 1 | (negative & 1), longest_change_prefix + 1);
        bits.write(size - 1, change_bits.back());
        return;
    }
    const ChangeCode& code = change_codes[std::countl_zero(2 * size - 1)];
    bits.write_short(code.prefix | (code.sign & negative) | ((size - 1) & code.size_mask), code.bits);
}

/// For a change at the top of `word`, whose prefix is not the longest. Sets `length` to its bits.
PARTS_INLINE uint64_t short_change(uint64_t word, unsigned& length) {
    // A byte for each count of ones: a table in memory would add its delay to every item.
    constexpr uint64_t lengths = 0x25'10'0C'09'01;
    const auto ones = static_cast<unsigned>(std::countl_one(word));
    length = static_cast<uint8_t>(lengths >> 8 * ones);
    const uint64_t from_sign = word << 1 << ones;
    const auto negative = static_cast<uint64_t>(static_cast<int64_t>(from_sign) >> 63);
    const uint64_t size = (from_sign << 1 >> 1 >> (63 - change_bits[ones])) + 1;
    return ((size ^ negative) - negative) & static_cast<uint64_t>(static_cast<int64_t>(word) >> 63);
}

PARTS_INLINE uint64_t read_change(BitReader& bits) {
    if (const uint64_t word = bits.peek(); std::countl_one(word) < int{longest_change_prefix}) {
        unsigned length = 0;
        const uint64_t change = short_change(word, length);
        bits.skip(length);
        return change;
    }
    bits.skip(longest_change_prefix);
    const bool negative = bits.read(1) != 0;
    const uint64_t size_less_one = bits.read(change_bits.back());
    return negative ? ~size_less_one : size_less_one + 1;
}

template <class T>
PARTS_INLINE void write_changes(std::string_view items, Bytes& out) {
    const auto change_at = [first = items.data()](size_t i) {
        const char* const at = first + i * sizeof(T);
        return static_cast<T>(load<T>(at) - 2U * load<T>(at - sizeof(T)) + load<T>(at - 2 * sizeof(T)));
    };
    // The longest code for its size is that of a 2-byte item, with 37 bits.
    BitWriter bits(out, 3 * items.size());
    const size_t count = items.size() / sizeof(T);
    size_t done = 2;
    for (; done + steady_items <= count; done += steady_items) {
        std::array<T, steady_items> changes; // NOLINT(*-member-init)
        T any = 0;
        for (size_t i = 0; i < steady_items; ++i)
            any |= changes[i] = change_at(done + i);
        if (any == 0)
            bits.write(0, steady_items);
        else
            for (const T change : changes)
                write_change(static_cast<std::make_signed_t<T>>(change), bits);
    }
    for (; done < count; ++done)
        write_change(static_cast<std::make_signed_t<T>>(change_at(done)), bits);
    bits.finish();
}

/// Fills `plain`, which follows an item and the step that led to it.
template <class T>
PARTS_INLINE void read_changes(BitReader bits, T item, T delta, std::span<char> plain) {
    constexpr uint64_t four_ones = uint64_t{0xF} << 60;
    char* at = plain.data();
    const char* const end = at + plain.size();
    const auto add = [&](uint64_t change) {
        item += delta += static_cast<T>(change);
        store(std::exchange(at, at + sizeof(T)), item);
    };
    while (at != end && !bits.overran()) {
        uint64_t word = bits.peek();
        if (word >= four_ones || static_cast<size_t>(end - at) < steady_items * sizeof(T)) {
            add(read_change(bits));
        } else if (word >> (64 - steady_items) == 0) {
#pragma GCC unroll 16
            for (size_t i = 0; i < steady_items; ++i)
                add(0);
            bits.skip(steady_items);
        } else {
            // One word holds three changes of up to three ones.
#pragma GCC unroll 3
            for (int i = 0; i < 3 && word < four_ones; ++i) {
                unsigned length = 0;
                add(short_change(word, length));
                bits.skip(length);
                word <<= length;
            }
        }
    }
    if (bits.overran())
        throw bad_payload("DoubleDelta");
}

void encode_double_delta(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const std::string_view items = write_head(step.width, plain, out);
    put(out, static_cast<uint32_t>(items.size() / step.width));
    put_bytes(out, items.substr(0, step.width));
    with_item_type("DoubleDelta", step.width, [&]<class T>(T) {
        if (items.size() > sizeof(T))
            put(out, static_cast<T>(load<T>(&items[sizeof(T)]) - load<T>(items.data())));
        with_best_instructions([&] { write_changes<T>(items, out); });
    });
}

void decode_double_delta(std::string_view payload, std::span<char> plain) {
    const size_t width = read_head("DoubleDelta", payload, plain);
    const size_t verbatim = std::min(plain.size(), 2 * width);
    if (payload.size() < 4 + verbatim || load<uint32_t>(payload.data()) != plain.size() / width)
        throw bad_payload("DoubleDelta");
    with_item_type("DoubleDelta", width, [=]<class T>(T item) {
        T delta = 0;
        for (size_t at = 0; at < verbatim; at += sizeof(T))
            store(&plain[at], item += delta = load<T>(&payload[4 + at]));
        with_best_instructions(
            [&] { read_changes(BitReader(payload.substr(4 + verbatim)), item, delta, plain.subspan(verbatim)); });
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
