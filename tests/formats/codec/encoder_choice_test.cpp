#include "formats/base/hash.h"
#include "formats/codec/lz4/encoder_choice.h"

#include <doctest/doctest.h>
#include <lz4.h>

#include <functional>
#include <random>

namespace parts {
namespace {

using AppendValue = std::function<void(uint64_t row, uint64_t noise, Bytes& out)>;

struct EncodedStream {
    size_t bytes = 0;
    size_t by_library = 0;
    Lz4Encoder last_choice;
};

/// Encodes blocks of 8192 values, and has liblz4 decode each.
EncodedStream encode_stream(size_t item_bytes, size_t blocks, const AppendValue& append) {
    std::mt19937_64 random(7);
    EncoderChoice choice(item_bytes);
    EncodedStream stream;
    for (uint64_t row = 0; blocks != 0; --blocks) {
        Bytes plain;
        std::vector<uint32_t> ends;
        while (ends.size() < 8192 || plain.size() < 65536) {
            append(row++, random(), plain);
            ends.push_back(plain.size());
        }
        const PlainBlock block{view(plain), item_bytes == 0 ? ends : std::span<const uint32_t>()};
        Bytes packed;
        choice.wants_to_judge(plain.size()) ? choice.judge(block, packed) : choice.chosen().append(block, packed);
        Bytes other(lz4_bound(plain.size()));
        const auto size = static_cast<int>(plain.size());
        stream.bytes += packed.size();
        stream.by_library += LZ4_compress_default(plain.data(), other.data(), size, static_cast<int>(other.size()));
        REQUIRE(LZ4_decompress_safe(packed.data(), other.data(), static_cast<int>(packed.size()), size) == size);
        REQUIRE(std::memcmp(other.data(), plain.data(), size) == 0);
    }
    stream.last_choice = choice.chosen().encoder;
    return stream;
}

TEST_CASE("each kind of column gets its own LZ4 encoder, and is no larger for it") {
    const auto check = [](auto expected, size_t item_bytes, const AppendValue& append) {
        const EncodedStream stream = encode_stream(item_bytes, 4, append);
        CAPTURE(stream.by_library);
        CHECK((stream.last_choice.function == expected));
        CHECK(stream.bytes <= stream.by_library * 101 / 100);
    };
    check(encode_runs, 8, [](uint64_t row, uint64_t, Bytes& out) { put(out, row / 5 * 3); });
    check(encode_low_bytes, 8, [](uint64_t, uint64_t noise, Bytes& out) { put(out, 20 + noise % 5); });
    check(encode_words, 8, [](uint64_t, uint64_t noise, Bytes& out) { put(out, noise % 500000); });
    check(encode_words, 8,
          [](uint64_t, uint64_t noise, Bytes& out) { put(out, static_cast<double>(noise % 3000) / 4); });
    check(encode_frames, 4, [](uint64_t, uint64_t noise, Bytes& out) { put<uint32_t>(out, noise % 2000); });
    check(encode_strings, 0, [](uint64_t, uint64_t noise, Bytes& out) {
        put_bytes(out, "/var/spool/incoming/" + std::to_string(noise % 900000));
    });
    check(encode_long_matches, 1, [](uint64_t row, uint64_t, Bytes& out) {
        for (uint64_t word = 1; word < 24; ++word)
            put(out, word * 0x9E3779B97F4A7C15);
        put(out, row);
    });
    check(encode_runs, 2, [](uint64_t row, uint64_t, Bytes& out) { put<uint16_t>(out, mix64(row / 6) % 1500); });
    check(encode_strings, 0, [](uint64_t row, uint64_t noise, Bytes& out) {
        put_bytes(out, "invoice/" + std::to_string(1000000 + row * 3));
        put(out, noise);
    });
    check(encode_literals, 8, [](uint64_t, uint64_t noise, Bytes& out) {
        for (uint64_t word = 0; word < 5; ++word)
            put(out, mix64(noise + word));
    });
    check(encode_with_library, 8, [](uint64_t, uint64_t noise, Bytes& out) { put(out, noise); });
}

TEST_CASE("a stream whose data changes falls back to liblz4") {
    const std::vector<std::function<uint64_t(uint64_t, uint64_t)>> kinds{
        [](uint64_t, uint64_t noise) { return noise % 300; }, [](uint64_t row, uint64_t) { return row * 7919 % 300; },
        [](uint64_t, uint64_t noise) { return noise % 900000; }, [](uint64_t row, uint64_t) { return row / 9; },
        [](uint64_t, uint64_t noise) { return noise % 40 * 0x9E3779B97F4A7C15; }};
    for (const auto& first : kinds) {
        for (const auto& then : kinds) {
            CAPTURE(&first - kinds.data());
            CAPTURE(&then - kinds.data());
            const EncodedStream stream = encode_stream(8, 10, [&](uint64_t row, uint64_t noise, Bytes& out) {
                put(out, (row < 20000 ? first : then)(row, noise));
            });
            // The block in which it changes can pack as the earlier ones did by chance.
            CHECK(stream.bytes <= stream.by_library * 101 / 100 + 65536 / 3);
        }
    }
}

} // namespace
} // namespace parts
