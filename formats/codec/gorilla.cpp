#include "formats/base/instructions.h"
#include "formats/codec/bit_stream.h"
#include "formats/codec/method.h"

#include <algorithm>
#include <bit>

// Must agree with ClickHouse's CompressionCodecGorilla.

namespace parts {
namespace {

/// The stretch of an item in which it differs from the one before.
struct XorWindow {
    unsigned leading = 0;
    unsigned length = 0;
    unsigned trailing = 0;
};

template <class T>
constexpr unsigned window_length_bits = std::bit_width(sizeof(T) * 8);

template <class T>
[[gnu::always_inline]] inline void write_xor(T difference, XorWindow& window, BitWriter& bits) {
    if (difference == 0) {
        bits.write(0, 1);
        return;
    }
    const unsigned leading = std::countl_zero(difference);
    const unsigned trailing = std::countr_zero(difference);
    uint64_t head = 0b10;
    unsigned head_bits = 2;
    if (window.length == 0 || window.leading > leading || window.trailing > trailing) {
        window = {leading, static_cast<unsigned>(sizeof(T) * 8) - leading - trailing, trailing};
        constexpr unsigned length_bits = window_length_bits<T>;
        head = (0b11U << (length_bits - 1) | window.leading) << length_bits | window.length;
        head_bits = 2 * length_bits + 1;
    }
    if (head_bits + window.length <= 56) {
        bits.write_short(head << window.length | difference >> window.trailing, head_bits + window.length);
    } else {
        bits.write_short(head, head_bits);
        bits.write(difference >> window.trailing, window.length);
    }
}

template <class T>
[[gnu::always_inline]] inline T read_xor(XorWindow& window, BitReader& bits) {
    constexpr unsigned length_bits = window_length_bits<T>;
    const uint64_t head = bits.peek();
    if (head >> 63 == 0) {
        bits.skip(1);
        return 0;
    }
    bits.skip(2);
    if (head >> 62 == 0b11) {
        window.leading = head << 2 >> (65 - length_bits);
        window.length = head << (length_bits + 1) >> (64 - length_bits);
        window.trailing = sizeof(T) * 8 - window.leading - window.length;
        bits.skip(2 * length_bits - 1);
    }
    if (window.length == 0 || window.leading + window.length > sizeof(T) * 8)
        throw bad_payload("Gorilla");
    return static_cast<T>(bits.read(window.length) << window.trailing);
}

/// Fills `plain`, which follows `item`.
template <class T>
PARTS_INLINE void read_xors(BitReader bits, T item, std::span<char> plain) {
    XorWindow window;
    for (size_t at = 0; at < plain.size(); at += sizeof(T)) {
        item ^= read_xor<T>(window, bits);
        if (bits.overran())
            throw bad_payload("Gorilla");
        store(&plain[at], item);
    }
}

void encode_gorilla(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const std::string_view items = write_head(step.width, plain, out);
    put(out, static_cast<uint32_t>(items.size() / step.width));
    put_bytes(out, items.substr(0, step.width));
    with_item_type("Gorilla", step.width, [&]<class T>(T) {
        with_best_instructions([&out, items] {
            // The longest code for its size is that of a 1-byte item, with 17 bits.
            BitWriter bits(out, 3 * items.size());
            XorWindow window;
            for (const char *at = items.data(), *const end = at + items.size(); end - at > ptrdiff_t{sizeof(T)};
                 at += sizeof(T))
                write_xor<T>(load<T>(at) ^ load<T>(at + sizeof(T)), window, bits);
            bits.finish();
        });
    });
}

void decode_gorilla(std::string_view payload, std::span<char> plain) {
    const size_t width = read_head("Gorilla", payload, plain);
    const size_t verbatim = std::min(plain.size(), width);
    if (payload.size() < 4 + verbatim || load<uint32_t>(payload.data()) != plain.size() / width)
        throw bad_payload("Gorilla");
    with_item_type("Gorilla", width, [=]<class T>(T item) {
        if (!plain.empty())
            store(plain.data(), item = load<T>(&payload[4]));
        with_best_instructions(
            [&] { read_xors(BitReader(payload.substr(4 + verbatim)), item, plain.subspan(verbatim)); });
    });
}

} // namespace

const CodecMethod gorilla_codec{.name = "Gorilla",
                                .byte = 0x95,
                                .max_expansion = 64,
                                .bind = bind_item_width,
                                .encode = encode_gorilla,
                                .decode = decode_gorilla};

} // namespace parts
