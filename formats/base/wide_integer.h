#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace parts {

/// A two's complement integer that wraps. Its low bytes are the same number in any narrower type that can hold it.
template <size_t Words>
struct WideInteger {
    std::array<uint64_t, Words> words{};

    static WideInteger of(int64_t value) { return load({reinterpret_cast<const char*>(&value), sizeof(value)}, true); }
    static WideInteger load(std::string_view bytes, bool is_signed) {
        WideInteger number;
        if (is_signed && static_cast<int8_t>(bytes.back()) < 0)
            number.words.fill(UINT64_MAX);
        std::memcpy(number.words.data(), bytes.data(), bytes.size());
        return number;
    }
    /// Rounds toward zero. The value is finite and in range.
    static WideInteger from_double(double value);

    [[nodiscard]] std::string_view low_bytes(size_t width) const {
        return {reinterpret_cast<const char*>(words.data()), width};
    }
    [[nodiscard]] bool is_zero() const { return *this == WideInteger{}; }
    [[nodiscard]] bool is_negative() const { return static_cast<int64_t>(words.back()) < 0; }
    [[nodiscard]] WideInteger magnitude() const { return is_negative() ? -*this : *this; }
    [[nodiscard]] double to_double(bool is_signed = true) const;
    [[nodiscard]] std::string to_string() const;

    WideInteger& operator+=(const WideInteger& other) {
        __uint128_t carry = 0;
        for (size_t i = 0; i < Words; ++i, carry >>= 64) {
            carry += __uint128_t{words[i]} + other.words[i];
            words[i] = static_cast<uint64_t>(carry);
        }
        return *this;
    }
    WideInteger operator+(WideInteger other) const { return other += *this; }
    WideInteger operator-(const WideInteger& other) const { return *this + -other; }
    WideInteger operator-() const;
    WideInteger operator*(const WideInteger& other) const;
    /// These two round toward zero. The divisor is not zero.
    WideInteger operator/(const WideInteger& divisor) const;
    WideInteger operator%(const WideInteger& divisor) const { return *this - *this / divisor * divisor; }
    WideInteger operator<<(size_t bits) const;
    /// Keeps the sign.
    WideInteger operator>>(size_t bits) const;
    /// Joins the two numbers word by word.
    template <class Join>
    [[nodiscard]] WideInteger bitwise(WideInteger other, Join join) const {
        for (size_t i = 0; i < Words; ++i)
            other.words[i] = join(words[i], other.words[i]);
        return other;
    }

    bool operator==(const WideInteger&) const = default;
    std::strong_ordering operator<=>(const WideInteger& other) const;
};

using Int256 = WideInteger<4>;
/// Has room for the product of any two stored values.
using Int512 = WideInteger<8>;

} // namespace parts
