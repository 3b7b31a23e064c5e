#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace parts {

/// Stored as two little-endian words, low first.
struct Hash128 {
    uint64_t low = 0;
    uint64_t high = 0;
    bool operator==(const Hash128&) const = default;
};

/// The 16 stored bytes in lower-case hex.
std::string to_hex(Hash128 hash);

// CityHash is version 1.0.2 throughout: later versions give other values.
Hash128 city_hash128(std::string_view bytes);
Hash128 city_hash128(std::string_view bytes, Hash128 seed);
/// The hash without a seed, of bytes that lie in two places.
Hash128 city_hash128_of_joined(std::string_view first, std::string_view second);
uint64_t city_hash64(std::string_view bytes);
uint64_t city_hash64(std::string_view bytes, uint64_t seed);

/// CityHash's reduction of two words to one.
inline uint64_t hash_pair(uint64_t low, uint64_t high) {
    constexpr uint64_t multiplier = 0x9ddfea08eb382d69ULL;
    uint64_t a = (low ^ high) * multiplier;
    a ^= a >> 47;
    uint64_t b = (high ^ a) * multiplier;
    b ^= b >> 47;
    return b * multiplier;
}

/// MurmurHash3's 64-bit finalizer.
inline uint64_t mix64(uint64_t x) {
    x = (x ^ (x >> 33)) * 0xff51afd7ed558ccdULL;
    x = (x ^ (x >> 33)) * 0xc4ceb9fe1a85ec53ULL;
    return x ^ (x >> 33);
}

/// SipHash-2-4 with ClickHouse's own way of forming 128 bits.
Hash128 keyed_sip_hash128(std::string_view bytes, Hash128 key);
/// Both with a zero key.
Hash128 sip_hash128(std::string_view bytes);
uint64_t sip_hash64(std::string_view bytes);

/// The hash of a whole file in checksums.txt: CityHash chained over 2048-byte chunks.
class FileHasher {
public:
    void update(std::string_view bytes);
    [[nodiscard]] Hash128 hash() const;
    [[nodiscard]] uint64_t size() const { return size_; }

private:
    Hash128 state_;
    uint64_t size_ = 0;
    std::string partial_chunk_;
};

Hash128 file_hash(std::string_view bytes);

} // namespace parts
