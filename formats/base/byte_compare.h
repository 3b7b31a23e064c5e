#pragma once

#include "formats/base/buffer.h"
#include "formats/base/instructions.h"

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace parts {

/// The bytes that one comparison covers.
constexpr size_t compared_bytes = 32;

/// Bit i says whether a[i] equals b[i].
inline uint32_t equal_bits(Portable /*set*/, const char* a, const char* b) {
    constexpr uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
    constexpr uint64_t gathers_top_bits = 0x0002040810204081;
    uint32_t bits = 0;
    for (size_t i = 0; i < compared_bytes; i += 8) {
        const uint64_t difference = load<uint64_t>(a + i) ^ load<uint64_t>(b + i);
        const uint64_t is_zero = ~(((difference & low_bits) + low_bits) | difference | low_bits);
        bits |= static_cast<uint32_t>(is_zero * gathers_top_bits >> 56) << i;
    }
    return bits;
}

inline void copy_32_bytes(Portable /*set*/, char* to, const char* from) {
    std::memcpy(to, from, 32);
}

inline uint32_t trailing_zeros(Portable /*set*/, uint64_t bits) {
    return std::countr_zero(bits);
}

#ifdef __x86_64__
/// From the portable form, GCC makes a branch on zero.
PARTS_AVX2 inline uint32_t trailing_zeros(Avx2 /*set*/, uint64_t bits) {
    return static_cast<uint32_t>(_tzcnt_u64(bits));
}

PARTS_AVX2 inline uint32_t equal_bits(Avx2 /*set*/, const char* a, const char* b) {
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(a)),
                                                  _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b))));
}

PARTS_AVX2 inline void copy_32_bytes(Avx2 /*set*/, char* to, const char* from) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}
#endif

PARTS_INLINE uint64_t equal_bits_64(auto set, const char* a, const char* b) {
    return equal_bits(set, a, b) | uint64_t{equal_bits(set, a + compared_bytes, b + compared_bytes)} << 32;
}

/// How many of the first `count` bytes are equal before one differs. Reads whole vectors, and calls nothing.
PARTS_INLINE uint64_t equal_bytes(auto set, const char* a, const char* b, uint64_t count) {
    if (count == 0)
        return 0;
    uint64_t at = 0;
    while (at + compared_bytes < count && equal_bits(set, a + at, b + at) == UINT32_MAX)
        at += compared_bytes;
    return std::min<uint64_t>(at + trailing_zeros(set, ~uint64_t{equal_bits(set, a + at, b + at)}), count);
}

/// The first place from `at` on where `plain` differs from itself `offset` bytes earlier, or else `limit`.
PARTS_INLINE size_t match_end(auto set, const char* plain, size_t at, size_t offset, size_t limit) {
    for (; at < limit; at += 64)
        if (const uint64_t different = ~equal_bits_64(set, plain + at, plain + at - offset))
            return std::min(at + std::countr_zero(different), limit);
    return limit;
}

/// The same backwards: where the match that reaches `at` begins, but not before `limit`.
PARTS_INLINE size_t match_begin(auto set, const char* plain, size_t at, size_t offset, size_t limit) {
    for (; at > limit && at >= offset + compared_bytes; at -= compared_bytes) {
        const char* piece = plain + at - compared_bytes;
        if (const uint32_t different = ~equal_bits(set, piece, piece - offset))
            return std::max(at - std::countl_zero(different), limit);
    }
    return std::max(at, limit);
}

/// `value == 0 ? a : b`, for a value that a processor cannot predict. On x86, compilers make a branch of that.
template <class Word>
PARTS_INLINE Word if_zero(uint64_t value, Word a, Word b) {
#ifdef __x86_64__
    asm("test %1, %1; cmovz %2, %0" : "+r"(b) : "r"(value), "r"(a) : "cc");
    return b;
#else
    return value == 0 ? a : b;
#endif
}

} // namespace parts
