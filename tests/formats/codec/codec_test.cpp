#include "formats/base/error.h"
#include "formats/codec/codec.h"
#include "formats/column/types/type.h"

#include <doctest/doctest.h>
#include <zstd.h>

#include <random>

namespace parts {
namespace {

struct CodecCase {
    const char* chain;
    std::vector<const char*> types;
};

const std::vector<CodecCase>& codec_cases() {
    static const std::vector<const char*> integers{"UInt8", "Int8", "Int16", "UInt32", "Int32", "UInt64", "Int64"};
    static const std::vector<const char*> floats{"Float32", "Float64"};
    static const std::vector<CodecCase> cases{
        {"NONE", {"String"}},
        {"LZ4", {"String"}},
        {"LZ4HC(4)", {"String"}},
        {"ZSTD(2, 18)", {"String"}},
        {"Delta", integers},
        {"DoubleDelta", integers},
        {"Gorilla", integers},
        {"T64", integers},
        {"T64('bit')", integers},
        {"GCD", integers},
        {"GCD", {"Int128", "UInt256"}},
        {"FPC", floats},
        {"FPC(3)", floats},
        {"FPC(28)", floats},
        {"ALP", floats},
        {"ALP(RD)", floats},
        {"ALP(AUTO)", floats},
        {"Delta, T64, Default", {"UInt32"}},
    };
    return cases;
}

/// Noise, slow ramps, multiples, or decimals, with a few outliers.
std::string random_items(std::mt19937_64& random, const Type& type, size_t count) {
    const size_t width = std::max<size_t>(type.width, 1);
    const uint64_t shape = random() % 4;
    const uint64_t mask = UINT64_MAX >> random() % 64;
    uint64_t ramp = random() % 2 == 0 ? random() : -uint64_t{100};
    Bytes items;
    for (size_t i = 0; i < count; ++i) {
        const uint64_t noise = random();
        const double decimal = static_cast<double>(noise % 100000) / 100;
        const size_t start = items.size();
        if (shape == 0 || noise % 997 == 0)
            put(items, noise & mask);
        else if (shape == 1)
            put(items, ramp += noise % 3);
        else if (shape == 2 || !type.is_float())
            put(items, noise % 40 * 6);
        else if (width == 4)
            put(items, static_cast<float>(decimal));
        else
            put(items, decimal);
        items.append_zeros(width);
        items.resize(start + width);
    }
    return std::string(view(items));
}

Bytes compressed(const char* chain, const Type* type, std::string_view plain) {
    Bytes block;
    Compressor(CodecChain::parse(chain), CodecChain::parse("ZSTD"), type).compress(plain, block);
    return block;
}

std::string decompressed(const Bytes& block) {
    Bytes plain;
    decompress_block(view(block), plain);
    return std::string(view(plain));
}

} // namespace

TEST_CASE("every codec returns the bytes it was given") {
    std::mt19937_64 random(1);
    for (const auto& [chain, types] : codec_cases()) {
        for (const char* name : types) {
            INFO(std::string(chain), " on ", std::string(name));
            const TypePtr type = parse_type(name);
            for (const size_t count : {0, 1, 2, 3, 63, 64, 65, 700, 1024, 1025, 2100, 2500}) {
                std::string plain = random_items(random, *type, count);
                if (!std::string_view(chain).starts_with("ALP"))
                    plain.append(random() % 4, 'x');
                REQUIRE(decompressed(compressed(chain, type.get(), plain)) == plain);
            }
        }
    }
}

TEST_CASE("a damaged block is an error or has the declared size") {
    std::mt19937_64 random(2);
    for (const auto& [chain, types] : codec_cases()) {
        const TypePtr type = parse_type(types.back());
        const Bytes sound = compressed(chain, type.get(), random_items(random, *type, 300));
        for (size_t trial = 0; trial < 100; ++trial) {
            Bytes block = sound;
            block[block_header_bytes + random() % (block.size() - block_header_bytes)] =
                static_cast<char>(random() % 24);
            try {
                const size_t size = decompressed(block).size();
                CHECK(size == load<uint32_t>(&block[5]));
            } catch (const Error& error) {
                CHECK(!error.cause.empty());
            }
        }
    }
}

TEST_CASE("sizes and null maps get only a chain's general-purpose codecs") {
    CHECK(compressed("Delta, LZ4", nullptr, "abc")[0] == '\x82');
    CHECK(compressed("DoubleDelta", nullptr, "abc")[0] == '\x02');
    CHECK(compressed("Gorilla, Default", nullptr, "abc")[0] == '\x90');
}

TEST_CASE("a block is copied only if it has the same methods") {
    const TypePtr type = simple_type(TypeId::UInt32);
    const Compressor compressor(CodecChain::parse("Delta, ZSTD(5)"), {}, type.get());
    CHECK(compressor.has_methods_of(view(compressed("Delta, ZSTD(1)", type.get(), "abcd"))));
    CHECK_FALSE(compressor.has_methods_of(view(compressed("Delta, LZ4", type.get(), "abcd"))));
    CHECK_FALSE(compressor.has_methods_of(view(compressed("ZSTD(5)", type.get(), "abcd"))));
}

TEST_CASE("a chain is read in any letter case and spacing") {
    CHECK(CodecChain::parse(" codec( delta(4) ,zstd ( 3 ) )\r\n").to_string() == "CODEC(Delta(4), ZSTD(3))");
    CHECK(CodecChain::parse("lz4").to_string() == "CODEC(LZ4)");
    CHECK_THROWS_AS(CodecChain::parse("CODEC(ZSTD(3)"), Error);
    CHECK_THROWS_AS(compressed("ZSTD(99)", nullptr, ""), Error);
}

TEST_CASE("an encrypting codec is refused by name, both ways") {
    CHECK_THROWS_WITH(compressed("AES_128_GCM_SIV", nullptr, ""), "the codec AES_128_GCM_SIV is not supported");
    Bytes block = compressed("NONE", nullptr, "abc");
    block[0] = '\x97';
    CHECK_THROWS_WITH(decompressed(block), "the encrypting codec AES_256_GCM_SIV is not supported");
}

TEST_CASE("sizes under ZSTD(1) are no larger than the library's own search makes them") {
    std::mt19937 chance(3);
    for (const uint64_t kinds : {1, 2, 5, 40, 255}) {
        CAPTURE(kinds);
        Bytes sizes;
        while (sizes.size() < 100'000)
            put<uint64_t>(sizes, 1 + chance() % kinds);
        Bytes block;
        Compressor(CodecChain::parse("ZSTD(1)"), {}, nullptr).compress(view(sizes), block);
        Bytes other(ZSTD_compressBound(sizes.size()));
        const size_t by_library = ZSTD_compress(other.data(), other.size(), sizes.data(), sizes.size(), 1);
        CHECK(block.size() - block_header_bytes <= (kinds == 1 ? by_library / 10 : by_library * 101 / 100));
        decompress_block(view(block), other);
        CHECK((view(other) == view(sizes)));
    }
}

} // namespace parts
