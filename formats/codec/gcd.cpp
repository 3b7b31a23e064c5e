#include "formats/codec/method.h"
#include "formats/column/types/type.h"

#include <array>
#include <bit>

// Must agree with ClickHouse's CompressionCodecGCD.

namespace parts {
namespace {

Compressor::Step bind_gcd(const CodecStep& declared, const Type* items) {
    if (!std::has_single_bit(items->width) || items->width > 32)
        throw unsuitable_codec(declared, *items);
    return {.width = static_cast<uint8_t>(items->width)};
}

/// `width` exceeds T only for 256-bit items, which are divided only if all fit in 128 bits.
template <class T>
T common_divisor(std::string_view items, size_t width) {
    T divisor = 0;
    for (size_t at = 0; at < items.size() && divisor != 1; at += width) {
        if (width > sizeof(T) && load<T>(&items[at + sizeof(T)]) != 0)
            return 1;
        T item = load<T>(&items[at]);
        while (divisor != 0)
            item = std::exchange(divisor, static_cast<T>(item % divisor));
        divisor = item;
    }
    return divisor;
}

template <class T>
void write_quotients(std::string_view items, size_t width, Bytes& out) {
    const T divisor = common_divisor<T>(items, width);
    put(out, divisor);
    out.append_zeros(width - sizeof(T));
    const size_t start = out.size();
    put_bytes(out, items);
    if (divisor > 1)
        for (size_t at = start; at < out.size(); at += width)
            store<T>(&out[at], load<T>(&out[at]) / divisor);
}

void encode_gcd(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const std::string_view items = write_head(step.width, plain, out);
    if (step.width > 8)
        write_quotients<__uint128_t>(items, step.width, out);
    else
        with_item_type("GCD", step.width, [&]<class T>(T) { write_quotients<T>(items, sizeof(T), out); });
}

/// The wrapping product of two numbers of `width` bytes.
void multiply_wide(const char* a, const char* b, size_t width, char* product) {
    std::array<uint64_t, 4> words{};
    for (size_t i = 0; i < width / 8; ++i) {
        __uint128_t carry = 0;
        for (size_t j = 0; i + j < width / 8; ++j) {
            carry += __uint128_t{load<uint64_t>(a + i * 8)} * load<uint64_t>(b + j * 8) + words[i + j];
            words[i + j] = static_cast<uint64_t>(carry);
            carry >>= 64;
        }
    }
    std::memcpy(product, words.data(), width);
}

void decode_gcd(std::string_view payload, std::span<char> plain) {
    const size_t width = read_head("GCD", payload, plain);
    if (payload.size() != width + plain.size())
        throw bad_payload("GCD");
    const std::string_view divisor = payload.substr(0, width);
    const std::string_view quotients = payload.substr(width);
    if (divisor.find_first_not_of('\0') == std::string_view::npos) {
        quotients.copy(plain.data(), plain.size());
    } else if (width == 16 || width == 32) {
        for (size_t at = 0; at < plain.size(); at += width)
            multiply_wide(&quotients[at], divisor.data(), width, &plain[at]);
    } else {
        with_item_type("GCD", width, [=]<class T>(T) {
            const uint64_t factor = load<T>(divisor.data());
            for (size_t at = 0; at < plain.size(); at += sizeof(T))
                store(&plain[at], static_cast<T>(load<T>(&quotients[at]) * factor));
        });
    }
}

} // namespace

const CodecMethod gcd_codec{
    .name = "GCD", .byte = 0x9A, .max_expansion = 1, .bind = bind_gcd, .encode = encode_gcd, .decode = decode_gcd};

} // namespace parts
