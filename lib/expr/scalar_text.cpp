#include "lib/expr/scalar_text.h"

#include "lib/expr/calendar.h"
#include "lib/expr/text_columns.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/wide_numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

// A function here writes at `at`, may scribble on a few words past its text, and returns the text's end.

namespace parts {
namespace {

// The years 0 to 9999.
constexpr int64_t first_printed_day = -719528;
constexpr int64_t last_printed_day = 2932896;

constexpr uint64_t eight_zeros = 0x3030303030303030;
constexpr uint64_t ten_to_the_eighth = 100'000'000;
constexpr size_t longest_integer = 20;

/// The eight decimal digits of `value`, one in each byte and the first in the lowest. All are divided out at once.
inline uint64_t digit_bytes(uint64_t value) {
    const uint64_t halves = value / 10000 | (value % 10000) << 32;
    const uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007F0000007F;
    const uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    const uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
    return tens | (pairs - 10 * tens) << 8;
}

/// Exactly `width` digits, from 1 to 8, of a value that has no more.
inline char* write_last_digits(char* at, uint64_t value, size_t width) {
    store(at, (digit_bytes(value) | eight_zeros) >> (64 - 8 * width));
    return at + width;
}

inline char* write_two_digits(char* at, uint64_t value) {
    store(at, static_cast<uint16_t>(0x3030 | value / 10 | (value % 10) << 8));
    return at + 2;
}

inline char* write_up_to_eight_digits(char* at, uint64_t value) {
    const uint64_t digits = digit_bytes(value);
    const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
    store(at, (digits | eight_zeros) >> 8 * zeros);
    return at + 8 - zeros;
}

inline char* write_unsigned(char* at, uint64_t value) {
    if (value < ten_to_the_eighth)
        return write_up_to_eight_digits(at, value);
    const uint64_t high = value / ten_to_the_eighth;
    if (high < ten_to_the_eighth)
        at = write_up_to_eight_digits(at, high);
    else
        at = write_last_digits(write_up_to_eight_digits(at, high / ten_to_the_eighth), high % ten_to_the_eighth, 8);
    return write_last_digits(at, value % ten_to_the_eighth, 8);
}

/// Writes a minus if there is one, and returns the magnitude.
inline uint64_t write_sign(char*& at, int64_t value) {
    *at = '-';
    at += value < 0 ? 1 : 0;
    return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// Exactly `width` digits, of a value that has no more.
char* write_fixed_digits(char* at, uint64_t value, size_t width) {
    if (width <= 8)
        return write_last_digits(at, value, width);
    return write_last_digits(write_fixed_digits(at, value / ten_to_the_eighth, width - 8), value % ten_to_the_eighth,
                             8);
}

template <class T>
Column integer_texts(const Column& column) {
    const T* values = column.values<T>().data();
    return write_texts(column.size(), column.size() * (3 * sizeof(T) + 1), [values](size_t row, char* at) {
        if constexpr (std::is_signed_v<T>) {
            const uint64_t magnitude = write_sign(at, values[row]);
            return write_unsigned(at, magnitude);
        } else {
            return write_unsigned(at, values[row]);
        }
    });
}

Column stored_integer_texts(const Column& column) {
    const bool is_signed = column.type->stored_signed();
    switch (column.type->width) {
    case 1: return is_signed ? integer_texts<int8_t>(column) : integer_texts<uint8_t>(column);
    case 2: return is_signed ? integer_texts<int16_t>(column) : integer_texts<uint16_t>(column);
    case 4: return is_signed ? integer_texts<int32_t>(column) : integer_texts<uint32_t>(column);
    case 8: return is_signed ? integer_texts<int64_t>(column) : integer_texts<uint64_t>(column);
    default:
        return generate_strings(column.size(), [&](size_t row, Bytes& out) { write_wide_digits(column, row, out); });
    }
}

Column decimal_texts(const Column& column) {
    const Column stored = stored_integer_texts(column);
    const size_t scale = column.type->scale;
    return write_texts(column.size(), stored.data.size() + column.size() * (scale + 2), [&](size_t row, char* at) {
        std::string_view digits = stored.bytes_at(row);
        if (digits.front() == '-') {
            *at++ = '-';
            digits.remove_prefix(1);
        }
        const size_t whole = digits.size() - std::min(digits.size(), scale);
        at = whole == 0 ? std::fill_n(at, 1, '0') : copy_padded(at, digits.data(), whole);
        *at++ = '.';
        at = std::fill_n(at, scale - (digits.size() - whole), '0');
        at = copy_padded(at, digits.data() + whole, digits.size() - whole);
        while (at[-1] == '0')
            --at;
        return at[-1] == '.' ? at - 1 : at;
    });
}

/// The shortest digits that read back as `value`: plain from 1e-6 up to 1e21, as in JavaScript, else with an exponent.
template <class Float>
char* write_float(char* at, Float value) {
    constexpr int least_plain_point = -5;
    constexpr int greatest_plain_point = 21;
    constexpr size_t most_digits = 24;
    if (std::isnan(value))
        return std::copy_n("nan", 3, at);
    *at = '-';
    at += std::signbit(value) ? 1 : 0;
    if (std::isinf(value))
        return std::copy_n("inf", 3, at);
    // No public function of fmt gives digits and exponent apart.
    const auto [significand, exponent] = fmt::detail::dragonbox::to_decimal(std::abs(value));
    std::array<char, 2 * most_digits> digits;
    const auto count = static_cast<int>(write_unsigned(digits.data(), significand) - digits.data());
    const int point = count + exponent;
    const auto write_split = [&](int whole) {
        write_unsigned(at, significand);
        at[whole] = '.';
        std::memcpy(at + whole + 1, digits.data() + whole, most_digits);
        return at + count + (whole < count ? 1 : 0);
    };
    if (point < least_plain_point || point > greatest_plain_point) {
        at = write_split(1);
        *at++ = 'e';
        const uint64_t magnitude = write_sign(at, point - 1);
        return write_unsigned(at, magnitude);
    }
    if (exponent >= 0)
        return std::fill_n(write_unsigned(at, significand), exponent, '0');
    if (point > 0)
        return write_split(point);
    std::memcpy(at, "0.000000", 8);
    return write_unsigned(at + 2 - point, significand);
}

template <class Stored, class Widen>
Column float_texts(const Column& column, Widen widen) {
    constexpr size_t longest = 25;
    const Stored* values = column.values<Stored>().data();
    return write_texts(column.size(), column.size() * longest,
                       [values, widen](size_t row, char* at) { return write_float(at, widen(values[row])); });
}

/// Writes YYYY-MM-DD, and remembers the last few days: most columns hold few.
class DateWriter {
public:
    static constexpr size_t length = 10;

    char* operator()(char* at, int64_t day) {
        Known& known = known_[static_cast<uint64_t>(day) % known_.size()];
        if (known.day != day) {
            const CivilDate date = civil_date(std::clamp(day, first_printed_day, last_printed_day));
            char* text = write_last_digits(known.text.data(), date.year, 4);
            *text++ = '-';
            text = write_two_digits(text, date.month);
            *text++ = '-';
            write_two_digits(text, date.day);
            known.day = day;
        }
        std::memcpy(at, known.text.data(), known.text.size());
        return at + length;
    }

private:
    struct Known {
        int64_t day = INT64_MIN;
        std::array<char, 16> text{};
    };
    std::array<Known, 128> known_;
};

/// What follows the hours.
char* write_minutes_on(char* at, uint64_t seconds, uint64_t fraction, uint32_t scale) {
    *at++ = ':';
    at = write_two_digits(at, seconds / 60 % 60);
    *at++ = ':';
    at = write_two_digits(at, seconds % 60);
    if (scale == 0)
        return at;
    *at++ = '.';
    return write_fixed_digits(at, fraction, scale);
}

Column date_texts(const Column& column) {
    const Integers days = integers(Operand::over(column));
    DateWriter write_date;
    return write_texts(days.size(), days.size() * DateWriter::length,
                       [&](size_t row, char* at) { return write_date(at, days[row]); });
}

Column date_time_texts(const Column& column, const TimeZone& zone) {
    const Integers ticks = integers(Operand::over(column));
    const uint32_t scale = column.type->scale;
    const int64_t unit = power_of_ten(scale);
    DateWriter write_date;
    return write_texts(ticks.size(), ticks.size() * (20 + scale), [&](size_t row, char* at) {
        const int64_t time = scale == 0 ? ticks[row] : floor_div(ticks[row], unit);
        const int64_t local =
            std::clamp(zone.to_local(std::clamp<int64_t>(time, -(1LL << 40), 1LL << 40)),
                       first_printed_day * seconds_per_day, (last_printed_day + 1) * seconds_per_day - 1);
        const auto second = static_cast<uint32_t>(floor_mod(local, seconds_per_day));
        at = write_date(at, floor_div(local, seconds_per_day));
        *at++ = ' ';
        return write_minutes_on(write_two_digits(at, second / 3600), second,
                                wrapping_add(ticks[row], wrapping_multiply(time, -unit)), scale);
    });
}

Column time_texts(const Column& column) {
    constexpr uint64_t longest_time = 1000 * 3600 - 1;
    const Integers ticks = integers(Operand::over(column));
    const uint32_t scale = column.type->scale;
    const auto unit = static_cast<uint64_t>(power_of_ten(scale));
    return write_texts(ticks.size(), ticks.size() * (11 + scale), [&](size_t row, char* at) {
        const uint64_t magnitude = write_sign(at, ticks[row]);
        const uint64_t seconds = std::min(magnitude / unit, longest_time);
        at = write_last_digits(at, seconds / 3600, seconds / 3600 < 100 ? 2 : 3);
        return write_minutes_on(at, seconds, magnitude % unit, scale);
    });
}

constexpr std::string_view lower_hex_digits = "0123456789abcdef";

char* write_uuid(char* at, const char* halves) {
    for (size_t i = 0; i < 16; ++i) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        const auto byte = static_cast<uint8_t>(halves[i ^ 7]);
        *at++ = lower_hex_digits[byte >> 4];
        *at++ = lower_hex_digits[byte & 15];
    }
    return at;
}

char* write_ipv4(char* at, uint32_t address) {
    for (int shift = 24; shift >= 0; shift -= 8) {
        at = write_unsigned(at, address >> shift & 255);
        *at++ = '.';
    }
    return at - 1;
}

/// RFC 5952, with the last 32 bits as IPv4 in a mapped or a compatible address. inet_ntop is slow: it calls sprintf.
char* write_ipv6(char* at, const char* address) {
    const auto group = [address](size_t i) { return __builtin_bswap16(load<uint16_t>(address + 2 * i)); };
    size_t gap_begin = 8;
    size_t gap_end = 8;
    for (size_t i = 0, zeros = 0; i < 8; ++i) {
        zeros = group(i) == 0 ? zeros + 1 : 0;
        if (zeros > std::max<size_t>(1, gap_end - gap_begin)) {
            gap_end = i + 1;
            gap_begin = gap_end - zeros;
        }
    }
    const bool holds_ipv4 = gap_begin == 0 && (gap_end == 6 || (gap_end == 5 && group(5) == 0xFFFF));
    for (size_t i = 0; i < 8; ++i) {
        if (i >= gap_begin && i < gap_end) {
            at = std::fill_n(at, i == gap_begin ? 2 : 0, ':');
            continue;
        }
        if (i != 0 && i != gap_end)
            *at++ = ':';
        if (i == 6 && holds_ipv4)
            return write_ipv4(at, __builtin_bswap32(load<uint32_t>(address + 12)));
        for (int shift = (std::bit_width(group(i) | 1U) - 1) / 4 * 4; shift >= 0; shift -= 4)
            *at++ = lower_hex_digits[group(i) >> shift & 15];
    }
    return at;
}

template <class Write>
Column fixed_value_texts(const Column& column, size_t longest, Write write) {
    return write_texts(column.size(), column.size() * longest,
                       [&](size_t row, char* at) { return write(at, column.data.data() + row * column.type->width); });
}

} // namespace

void put_padded(Bytes& out, uint64_t value, size_t width) {
    std::array<char, longest_integer + 8> digits{};
    const auto count = static_cast<size_t>(write_unsigned(digits.data(), value) - digits.data());
    for (; width > count; --width)
        out.push_back('0');
    out.append(digits.data(), count);
}

void put_hex_byte(Bytes& out, uint8_t byte, bool upper_case) {
    const std::string_view digits = upper_case ? "0123456789ABCDEF" : lower_hex_digits;
    out.push_back(digits[byte >> 4]);
    out.push_back(digits[byte & 15]);
}

Column scalar_texts(const Column& column, const ExprContext& context) {
    if (column.type->is_bool)
        return fixed_value_texts(column, 5, [](char* at, const char* value) {
            return *value != 0 ? std::copy_n("true", 4, at) : std::copy_n("false", 5, at);
        });
    switch (column.type->id) {
    case TypeId::BFloat16:
        return float_texts<uint16_t>(column, [](uint32_t high) { return std::bit_cast<float>(high << 16); });
    case TypeId::Float32: return float_texts<float>(column, std::identity());
    case TypeId::Float64: return float_texts<double>(column, std::identity());
    case TypeId::Decimal: return decimal_texts(column);
    case TypeId::Date:
    case TypeId::Date32: return date_texts(column);
    case TypeId::DateTime:
    case TypeId::DateTime64: return date_time_texts(column, TimeZone::of(*column.type, context));
    case TypeId::Time:
    case TypeId::Time64: return time_texts(column);
    case TypeId::UUID: return fixed_value_texts(column, 36, write_uuid);
    case TypeId::IPv4:
        return fixed_value_texts(column, 15,
                                 [](char* at, const char* value) { return write_ipv4(at, load<uint32_t>(value)); });
    case TypeId::IPv6: return fixed_value_texts(column, 39, write_ipv6);
    default: return stored_integer_texts(column);
    }
}

} // namespace parts
