#include "formats/base/buffer.h"
#include "formats/base/hash.h"

#include <bit>

namespace parts {
namespace {

using std::rotr;

constexpr uint64_t k0 = 0xc3a5c85c97cb3127ULL;
constexpr uint64_t k1 = 0xb492b66fbe98f273ULL;
constexpr uint64_t k2 = 0x9ae16a3b2f90404fULL;
constexpr uint64_t k3 = 0xc949d7c7509e6557ULL;

uint64_t word(const char* at) {
    return load<uint64_t>(at);
}

uint64_t shift_mix(uint64_t value) {
    return value ^ (value >> 47);
}

inline Hash128 mix_32_bytes(const char* at, uint64_t a, uint64_t b) {
    const uint64_t first = a + word(at);
    const uint64_t sum = first + word(at + 8) + word(at + 16);
    const uint64_t last = word(at + 24);
    return {sum + last, rotr(b + first + last, 21) + rotr(sum, 44) + first};
}

struct LongState {
    uint64_t x, y, z;
    Hash128 v, w;

    [[gnu::always_inline]] void absorb_64_bytes(const char* at) {
        const uint64_t next_z = (rotr(x + y + v.low + word(at + 16), 37) * k1) ^ w.high;
        y = (rotr(y + v.high + word(at + 48), 42) * k1) ^ v.low;
        x = rotr(z ^ w.low, 33);
        z = next_z;
        v = mix_32_bytes(at, v.high * k1, z + w.low);
        w = mix_32_bytes(at + 32, x + w.high, y);
    }
};

uint64_t hash_up_to_16(const char* s, uint64_t n) {
    if (n > 8) {
        const uint64_t last = word(s + n - 8);
        return hash_pair(word(s), rotr(last + n, static_cast<int>(n))) ^ last;
    }
    if (n >= 4)
        return hash_pair(n + 8 * uint64_t{load<uint32_t>(s)}, load<uint32_t>(s + n - 4));
    if (n == 0)
        return k2;
    const auto byte = [s](size_t i) { return uint64_t{load<uint8_t>(s + i)}; };
    return shift_mix(((byte(0) + 256 * byte(n / 2)) * k2) ^ ((n + 4 * byte(n - 1)) * k3)) * k2;
}

uint64_t hash_up_to_32(const char* s, uint64_t n) {
    const uint64_t a = word(s) * k1;
    const uint64_t b = word(s + 8);
    const uint64_t c = word(s + n - 8) * k2;
    const uint64_t d = word(s + n - 16) * k0;
    return hash_pair(rotr(a - b, 43) + rotr(c, 30) + d, a + rotr(b ^ k3, 20) - c + n);
}

uint64_t hash_up_to_64(const char* s, uint64_t n) {
    const auto half = [](uint64_t start, const char* at) {
        const uint64_t second = start + word(at + 8);
        const uint64_t third = second + word(at + 16);
        const uint64_t last = word(at + 24);
        return Hash128{third + last, rotr(start + last, 52) + rotr(third, 31) + rotr(start, 37) + rotr(second, 7)};
    };
    const Hash128 v = half(word(s) + (n + word(s + n - 16)) * k0, s);
    const Hash128 w = half(word(s + 16) + word(s + n - 32), s + n - 32);
    return shift_mix(shift_mix((v.low + w.high) * k2 + (w.low + v.high) * k0) * k0 + v.high) * k2;
}

Hash128 hash128_below_128(const char* s, uint64_t n, Hash128 seed) {
    uint64_t a = seed.low;
    uint64_t b = seed.high;
    uint64_t c = 0;
    uint64_t d = 0;
    if (n <= 16) {
        a = shift_mix(a * k1) * k1;
        c = b * k1 + hash_up_to_16(s, n);
        d = shift_mix(a + (n >= 8 ? word(s) : c));
    } else {
        c = hash_pair(word(s + n - 8) + k1, a);
        d = hash_pair(b + n, c + word(s + n - 16));
        a += d;
        for (size_t i = 0; i < n - 16; i += 16) {
            a = (a ^ (shift_mix(word(s + i) * k1) * k1)) * k1;
            b ^= a;
            c = (c ^ (shift_mix(word(s + i + 8) * k1) * k1)) * k1;
            d ^= c;
        }
    }
    a = hash_pair(a, c);
    b = hash_pair(d, b);
    return {a ^ b, hash_pair(b, a)};
}

/// Hashes `head`, which is empty or whole steps of 128 bytes, and then `rest`, which has at least one.
[[gnu::always_inline]] inline Hash128 hash128_from_128(std::string_view head, std::string_view rest, Hash128 seed) {
    const char* s = head.empty() ? rest.data() : head.data();
    const uint64_t n = head.size() + rest.size();
    LongState state{.x = seed.low, .y = seed.high, .z = n * k1};
    auto& [x, y, z, v, w] = state;
    v.low = rotr(y ^ k1, 49) * k1 + word(s);
    v.high = rotr(v.low, 42) * k1 + word(s + 8);
    w = {rotr(y + z, 35) * k1 + x, rotr(x + word(s + 88), 53) * k1};
    for (size_t i = 0; i < head.size(); i += 64)
        state.absorb_64_bytes(s + i);
    for (size_t i = 0; i + 128 <= rest.size(); i += 128) {
        state.absorb_64_bytes(rest.data() + i);
        state.absorb_64_bytes(rest.data() + i + 64);
    }
    y += rotr(w.low, 37) * k0 + z;
    x += rotr(v.low + z, 49) * k0;
    for (size_t done = 0; done < n % 128; done += 32) {
        const char* at = rest.data() + rest.size() - done - 32;
        y = rotr(y - x, 42) * k0 + v.high;
        w.low += word(at + 16);
        x = rotr(x, 49) * k0 + w.low;
        w.low += v.low;
        v = mix_32_bytes(at, v.low, v.high);
    }
    const uint64_t a = hash_pair(x, v.low);
    const uint64_t b = hash_pair(y, w.low);
    return {hash_pair(a + v.high, w.high) + b, hash_pair(a + w.high, b + v.high)};
}

Hash128 seed_from(const char* at) {
    return {word(at) ^ k3, word(at + 8)};
}

} // namespace

Hash128 city_hash128(std::string_view bytes, Hash128 seed) {
    return bytes.size() < 128 ? hash128_below_128(bytes.data(), bytes.size(), seed) : hash128_from_128({}, bytes, seed);
}

Hash128 city_hash128_of_joined(std::string_view first, std::string_view second) {
    // The first 16 bytes are the seed. Only the seam is copied.
    const size_t seam = 128 + (128 + 16 - first.size() % 128) % 128;
    std::string head(first);
    if (second.size() < seam + 128)
        return city_hash128(head.append(second));
    head.append(second.substr(0, seam));
    return hash128_from_128(std::string_view(head).substr(16), second.substr(seam), seed_from(head.data()));
}

Hash128 city_hash128(std::string_view bytes) {
    const char* s = bytes.data();
    const uint64_t n = bytes.size();
    if (n >= 16)
        return city_hash128(bytes.substr(16), seed_from(s));
    if (n >= 8)
        return city_hash128({}, {word(s) ^ (n * k0), word(s + n - 8) ^ k1});
    return city_hash128(bytes, {k0, k1});
}

uint64_t city_hash64(std::string_view bytes) {
    const char* s = bytes.data();
    const uint64_t n = bytes.size();
    if (n <= 16)
        return hash_up_to_16(s, n);
    if (n <= 32)
        return hash_up_to_32(s, n);
    if (n <= 64)
        return hash_up_to_64(s, n);

    LongState state{.x = word(s), .y = word(s + n - 16) ^ k1, .z = word(s + n - 56) ^ k0};
    auto& [x, y, z, v, w] = state;
    v = mix_32_bytes(s + n - 64, n, y);
    w = mix_32_bytes(s + n - 32, n * k1, k0);
    z += shift_mix(v.high) * k1;
    x = rotr(z + x, 39) * k1;
    y = rotr(y, 33) * k1;
    for (size_t i = 0; i + 64 < n; i += 64)
        state.absorb_64_bytes(s + i);
    return hash_pair(hash_pair(v.low, w.low) + shift_mix(y) * k1 + z, hash_pair(v.high, w.high) + x);
}

uint64_t city_hash64(std::string_view bytes, uint64_t seed) {
    return hash_pair(city_hash64(bytes) - k2, seed);
}

} // namespace parts
