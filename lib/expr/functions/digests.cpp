#include "lib/expr/functions/digests.h"

#include "formats/base/buffer.h"
#include "formats/base/error.h"

#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <bit>

namespace parts {
namespace {

/// The first bytes of `bytes` as a word, padded with zeros.
template <class Word>
Word leading_word(std::string_view bytes) {
    Word word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof(Word));
    return word;
}

constexpr uint64_t farm_k0 = 0xc3a5c85c97cb3127;
constexpr uint64_t farm_k1 = 0xb492b66fbe98f273;
constexpr uint64_t farm_k2 = 0x9ae16a3b2f90404f;

uint64_t farm_shift(uint64_t x) {
    return x ^ (x >> 47);
}

uint64_t farm_pair(uint64_t u, uint64_t v, uint64_t multiplier) {
    return farm_shift((v ^ farm_shift((u ^ v) * multiplier)) * multiplier) * multiplier;
}

Hash128 farm_weak32(const char* at, uint64_t a, uint64_t b) {
    const auto last = load<uint64_t>(at + 24);
    const uint64_t start = a + load<uint64_t>(at);
    const uint64_t sum = start + load<uint64_t>(at + 8) + load<uint64_t>(at + 16);
    return {sum + last, std::rotr(b + start + last, 21) + std::rotr(sum, 44) + start};
}

uint64_t farm_short(std::string_view bytes) {
    const char* begin = bytes.data();
    const size_t size = bytes.size();
    const auto word = [begin](size_t at) { return load<uint64_t>(begin + at); };
    const uint64_t m = farm_k2 + size * 2;
    if (size == 0)
        return farm_k2;
    if (size < 4) {
        const auto byte = [begin](size_t at) { return uint64_t{static_cast<uint8_t>(begin[at])}; };
        return farm_shift((byte(0) + (byte(size / 2) << 8)) * farm_k2 ^ (size + (byte(size - 1) << 2)) * farm_k0) *
               farm_k2;
    }
    if (size < 8)
        return farm_pair(size + (uint64_t{load<uint32_t>(begin)} << 3), load<uint32_t>(begin + size - 4), m);
    if (size <= 16) {
        const uint64_t first = word(0) + farm_k2;
        return farm_pair(std::rotr(word(size - 8), 37) * m + first, (std::rotr(first, 25) + word(size - 8)) * m, m);
    }
    const uint64_t a = word(0) * (size <= 32 ? farm_k1 : farm_k2);
    const uint64_t c = word(size - 8) * m;
    const uint64_t y = std::rotr(a + word(8), 43) + std::rotr(c, 30) + word(size - 16) * farm_k2;
    const uint64_t z = farm_pair(y, a + std::rotr(word(8) + farm_k2, 18) + c, m);
    if (size <= 32)
        return z;
    const uint64_t e = word(16) * m;
    const uint64_t g = (y + word(size - 32)) * m;
    return farm_pair(std::rotr(e + word(24), 43) + std::rotr(g, 30) + (z + word(size - 24)) * m,
                     e + std::rotr(word(24) + a, 18) + g, m);
}

} // namespace

uint32_t murmur2_32(std::string_view bytes) {
    constexpr uint32_t m = 0x5bd1e995;
    auto hash = static_cast<uint32_t>(bytes.size());
    for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
        const uint32_t word = load<uint32_t>(bytes.data()) * m;
        hash = hash * m ^ (word ^ word >> 24) * m;
    }
    if (!bytes.empty())
        hash = (hash ^ leading_word<uint32_t>(bytes)) * m;
    hash = (hash ^ hash >> 13) * m;
    return hash ^ hash >> 15;
}

uint64_t murmur2_64(std::string_view bytes) {
    constexpr uint64_t m = 0xc6a4a7935bd1e995;
    uint64_t hash = bytes.size() * m;
    for (; bytes.size() >= 8; bytes.remove_prefix(8))
        hash = (hash ^ farm_shift(load<uint64_t>(bytes.data()) * m) * m) * m;
    if (!bytes.empty())
        hash = (hash ^ leading_word<uint64_t>(bytes)) * m;
    return farm_shift(farm_shift(hash) * m);
}

uint32_t murmur3_32(std::string_view bytes) {
    const auto scrambled = [&bytes] { return std::rotl(leading_word<uint32_t>(bytes) * 0xcc9e2d51, 15) * 0x1b873593; };
    const auto size = static_cast<uint32_t>(bytes.size());
    uint32_t hash = 0;
    for (; bytes.size() >= 4; bytes.remove_prefix(4))
        hash = std::rotl(hash ^ scrambled(), 13) * 5 + 0xe6546b64;
    hash ^= scrambled() ^ size;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

Hash128 murmur3_128(std::string_view bytes) {
    constexpr uint64_t c1 = 0x87c37b91114253d5;
    constexpr uint64_t c2 = 0x4cf5ad432745937f;
    const auto first = [&bytes] { return std::rotl(leading_word<uint64_t>(bytes) * c1, 31) * c2; };
    const auto second = [&bytes] {
        return bytes.size() > 8 ? std::rotl(leading_word<uint64_t>(bytes.substr(8)) * c2, 33) * c1 : 0;
    };
    const uint64_t size = bytes.size();
    uint64_t low = 0;
    uint64_t high = 0;
    for (; bytes.size() >= 16; bytes.remove_prefix(16)) {
        low = (std::rotl(low ^ first(), 27) + high) * 5 + 0x52dce729;
        high = (std::rotl(high ^ second(), 31) + low) * 5 + 0x38495ab5;
    }
    high ^= second() ^ size;
    low = (low ^ first() ^ size) + high;
    high = mix64(high + low);
    low = mix64(low) + high;
    return {low, high + low};
}

uint64_t farm_fingerprint64(std::string_view bytes) {
    if (bytes.size() <= 64)
        return farm_short(bytes);
    constexpr uint64_t seed = 81;
    uint64_t x = seed * farm_k2 + load<uint64_t>(bytes.data());
    uint64_t y = seed * farm_k1 + 113;
    uint64_t z = farm_shift(y * farm_k2 + 113) * farm_k2;
    Hash128 v;
    Hash128 w;
    const auto round = [&](const char* at, uint64_t m, uint64_t weight) {
        x = std::rotr(x + y + v.low + load<uint64_t>(at + 8), 37) * m ^ w.high * weight;
        y = std::rotr(y + v.high + load<uint64_t>(at + 48), 42) * m + v.low * weight + load<uint64_t>(at + 40);
        z = std::rotr(z + w.low, 33) * m;
        v = farm_weak32(at, v.high * m, x + w.low);
        w = farm_weak32(at + 32, z + w.high, y + load<uint64_t>(at + 16));
        std::swap(z, x);
    };
    for (size_t at = 0; at + 64 < bytes.size(); at += 64)
        round(bytes.data() + at, farm_k1, 1);
    const uint64_t m = farm_k1 + ((z & 0xff) << 1);
    w.low += (bytes.size() - 1) & 63;
    v.low += w.low;
    w.low += v.low;
    round(bytes.data() + bytes.size() - 64, m, 9);
    return farm_pair(farm_pair(v.low, w.low, m) + farm_shift(y) * farm_k0 + z, farm_pair(v.high, w.high, m) + x, m);
}

uint64_t farm_fingerprint64(uint64_t low, uint64_t high) {
    constexpr uint64_t m = 0x9ddfea08eb382d69;
    uint64_t hash = (high ^ farm_shift((low ^ high) * m)) * m;
    hash = (hash ^ hash >> 44) * m;
    return (hash ^ hash >> 41) * m;
}

Hash128 md5(std::string_view bytes) {
    // Fetched once, because looking the algorithm up takes longer than hashing a short value.
    static EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "MD5", "-fips");
    std::array<unsigned char, sizeof(Hash128)> digest{};
    if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, algorithm, nullptr) != 1)
        throw Error::refused("OpenSSL does not offer MD5 on this machine");
    return std::bit_cast<Hash128>(digest);
}

uint32_t crc32_of(std::string_view bytes) {
    return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

} // namespace parts
