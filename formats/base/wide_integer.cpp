#include "formats/base/wide_integer.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace parts {
namespace {

template <size_t Words>
size_t significant_bits(const WideInteger<Words>& number) {
    for (size_t i = Words; i-- > 0;)
        if (number.words[i] != 0)
            return 64 * i + std::bit_width(number.words[i]);
    return 0;
}

/// Divides a number without a sign in place, and returns the remainder.
template <size_t Words>
uint64_t divide_by_word(WideInteger<Words>& number, uint64_t divisor) {
    __uint128_t rest = 0;
    for (size_t i = (significant_bits(number) + 63) / 64; i-- > 0;) {
        rest = rest << 64 | number.words[i];
        number.words[i] = static_cast<uint64_t>(rest / divisor);
        rest %= divisor;
    }
    return static_cast<uint64_t>(rest);
}

template <size_t Words>
WideInteger<Words> divide_magnitudes(WideInteger<Words> rest, const WideInteger<Words>& divisor) {
    const size_t divisor_bits = significant_bits(divisor);
    if (divisor_bits <= 64) {
        divide_by_word(rest, divisor.words[0]);
        return rest;
    }
    WideInteger<Words> quotient;
    for (size_t bit = std::max(significant_bits(rest), divisor_bits) - divisor_bits + 1; bit-- > 0;) {
        if (const WideInteger<Words> less = rest - (divisor << bit); !less.is_negative()) {
            rest = less;
            quotient.words[bit / 64] |= uint64_t{1} << bit % 64;
        }
    }
    return quotient;
}

} // namespace

template <size_t Words>
WideInteger<Words> WideInteger<Words>::from_double(double value) {
    const int shift = std::max(std::ilogb(value), 52) - 52;
    return of(static_cast<int64_t>(std::ldexp(value, -shift))) << static_cast<size_t>(shift);
}

template <size_t Words>
double WideInteger<Words>::to_double(bool is_signed) const {
    const WideInteger absolute = is_signed ? magnitude() : *this;
    size_t top = Words - 1;
    while (top > 1 && absolute.words[top] == 0)
        --top;
    // ClickHouse on x86-64 goes through a long double, which rounds the two leading words to 64 bits first. That type
    // is wider on other processors, so this rounding is spelt out.
    const uint64_t high = absolute.words[top];
    auto leading = static_cast<unsigned __int128>(high) << 64 | absolute.words[top - 1];
    const int dropped = static_cast<int>(std::bit_width(high));
    if (dropped != 0) {
        const auto half = static_cast<unsigned __int128>(1) << (dropped - 1);
        const auto rest = leading & (2 * half - 1);
        leading >>= dropped;
        leading += rest > half || (rest == half && (leading & 1) != 0) ? 1 : 0;
    }
    const double size = std::ldexp(static_cast<double>(leading), dropped + 64 * static_cast<int>(top - 1));
    return is_signed && is_negative() ? -size : size;
}

template <size_t Words>
std::string WideInteger<Words>::to_string() const {
    constexpr uint64_t chunk = 1'000'000'000'000'000'000;
    std::string digits;
    for (WideInteger rest = magnitude();;) {
        const uint64_t low = divide_by_word(rest, chunk);
        if (rest.is_zero())
            return (is_negative() ? "-" : "") + std::to_string(low) + digits;
        digits.insert(0, std::to_string(chunk + low), 1);
    }
}

template <size_t Words>
WideInteger<Words> WideInteger<Words>::operator-() const {
    return bitwise({}, [](uint64_t word, uint64_t /*unused*/) { return ~word; }) + of(1);
}

template <size_t Words>
WideInteger<Words> WideInteger<Words>::operator*(const WideInteger& other) const {
    WideInteger product;
    for (size_t i = 0; i < Words; ++i) {
        __uint128_t carry = 0;
        for (size_t j = 0; other.words[i] != 0 && i + j < Words; ++j, carry >>= 64) {
            carry += __uint128_t{words[j]} * other.words[i] + product.words[i + j];
            product.words[i + j] = static_cast<uint64_t>(carry);
        }
    }
    return product;
}

template <size_t Words>
WideInteger<Words> WideInteger<Words>::operator/(const WideInteger& divisor) const {
    const WideInteger quotient = divide_magnitudes(magnitude(), divisor.magnitude());
    return is_negative() == divisor.is_negative() ? quotient : -quotient;
}

template <size_t Words>
WideInteger<Words> WideInteger<Words>::operator<<(size_t bits) const {
    WideInteger shifted;
    for (size_t from = 0, to = bits / 64; to < Words; ++from, ++to) {
        const __uint128_t pair = __uint128_t{words[from]} << 64 | (from == 0 ? 0 : words[from - 1]);
        shifted.words[to] = static_cast<uint64_t>(pair << bits % 64 >> 64);
    }
    return shifted;
}

template <size_t Words>
WideInteger<Words> WideInteger<Words>::operator>>(size_t bits) const {
    const auto word = [this](size_t i) { return i < Words ? words[i] : (is_negative() ? UINT64_MAX : 0); };
    WideInteger shifted;
    for (size_t from = bits / 64, to = 0; to < Words; ++from, ++to)
        shifted.words[to] = static_cast<uint64_t>((__uint128_t{word(from + 1)} << 64 | word(from)) >> bits % 64);
    return shifted;
}

template <size_t Words>
std::strong_ordering WideInteger<Words>::operator<=>(const WideInteger& other) const {
    if (is_negative() != other.is_negative())
        return other.is_negative() <=> is_negative();
    return std::lexicographical_compare_three_way(words.rbegin(), words.rend(), other.words.rbegin(),
                                                  other.words.rend());
}

template struct WideInteger<4>;
template struct WideInteger<8>;

} // namespace parts
