#include "lib/expr/scalar_text.h"

#include "lib/expr/calendar.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/wide_numbers.h"

#include <arpa/inet.h>
#include <double-conversion/double-to-string.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace parts {
namespace {

// The years 0 to 9999.
constexpr int64_t first_printed_day = -719528;
constexpr int64_t last_printed_day = 2932896;

template <class T>
void put_integer(Bytes& out, T value) {
    constexpr size_t longest = 20;
    char* begin = out.extend(longest);
    out.resize(static_cast<size_t>(std::to_chars(begin, begin + longest, value).ptr - out.data()));
}

void write_integer(const Column& column, size_t row, Bytes& out) {
    if (column.type->width > 8)
        write_wide_digits(column, row, out);
    else if (column.type->id == TypeId::UInt64)
        put_integer(out, column.values<uint64_t>()[row]);
    else
        put_integer(out, integer_at(column, row));
}

void write_decimal(const Column& column, size_t row, Bytes& out) {
    const size_t start = out.size();
    write_integer(column, row, out);
    const size_t scale = column.type->scale;
    const size_t first_digit = start + (out[start] == '-' ? 1 : 0);
    std::string digits(view(out).substr(first_digit));
    out.resize(first_digit);
    if (digits.size() <= scale)
        digits.insert(0, scale + 1 - digits.size(), '0');
    digits.insert(digits.size() - scale, 1, '.');
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.back() == '.')
        digits.pop_back();
    put_bytes(out, digits);
}

void write_float(const Column& column, size_t row, Bytes& out) {
    static const double_conversion::DoubleToStringConverter converter(0, "inf", "nan", 'e', -6, 21, 0, 0);
    std::array<char, 40> text{};
    double_conversion::StringBuilder builder(text.data(), text.size());
    if (column.type->id == TypeId::Float64)
        converter.ToShortest(column.values<double>()[row], &builder);
    else if (column.type->id == TypeId::Float32)
        converter.ToShortestSingle(column.values<float>()[row], &builder);
    else
        converter.ToShortestSingle(std::bit_cast<float>(uint32_t{column.values<uint16_t>()[row]} << 16), &builder);
    out.append(text.data(), static_cast<size_t>(builder.position()));
}

void put_clock(Bytes& out, uint64_t seconds, uint64_t fraction, uint32_t scale) {
    put_padded(out, seconds / 3600, 2);
    out.push_back(':');
    put_padded(out, seconds / 60 % 60, 2);
    out.push_back(':');
    put_padded(out, seconds % 60, 2);
    if (scale != 0) {
        out.push_back('.');
        put_padded(out, fraction, scale);
    }
}

TextWriter date_time_writer(const Type& type, const TimeZone& zone) {
    return [&zone, unit = power_of_ten(type.scale)](const Column& column, size_t row, Bytes& out) {
        const int64_t ticks = integer_at(column, row);
        const int64_t time = std::clamp<int64_t>(floor_div(ticks, unit), -(1LL << 40), 1LL << 40);
        const int64_t local = std::clamp(zone.to_local(time), first_printed_day * seconds_per_day,
                                         (last_printed_day + 1) * seconds_per_day - 1);
        put_date(out, floor_div(local, seconds_per_day));
        out.push_back(' ');
        put_clock(out, floor_mod(local, seconds_per_day), floor_mod(ticks, unit), column.type->scale);
    };
}

void write_time(const Column& column, size_t row, Bytes& out) {
    constexpr uint64_t longest_time = 1000 * 3600 - 1;
    const int64_t ticks = integer_at(column, row);
    const auto magnitude = static_cast<uint64_t>(ticks < 0 ? wrapping_multiply(ticks, -1) : ticks);
    const auto unit = static_cast<uint64_t>(power_of_ten(column.type->scale));
    if (ticks < 0)
        out.push_back('-');
    put_clock(out, std::min(magnitude / unit, longest_time), magnitude % unit, column.type->scale);
}

void write_date(const Column& column, size_t row, Bytes& out) {
    put_date(out, integer_at(column, row));
}

void write_uuid(const Column& column, size_t row, Bytes& out) {
    const std::string_view halves = column.bytes_at(row);
    for (size_t i = 0; i < 16; ++i) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            out.push_back('-');
        put_hex_byte(out, static_cast<uint8_t>(halves[i ^ 7]), false);
    }
}

void write_address(const Column& column, size_t row, Bytes& out) {
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (column.type->id == TypeId::IPv4) {
        const uint32_t address = htonl(column.values<uint32_t>()[row]);
        inet_ntop(AF_INET, &address, text.data(), text.size());
    } else {
        inet_ntop(AF_INET6, column.bytes_at(row).data(), text.data(), text.size());
    }
    put_bytes(out, text.data());
}

void write_bool(const Column& column, size_t row, Bytes& out) {
    put_bytes(out, column.data[row] != 0 ? "true" : "false");
}

using EscapeTable = std::array<char, 256>;

/// For each byte, the letter that follows its backslash, or 0.
constexpr EscapeTable escape_table(std::string_view bytes, std::string_view letters) {
    EscapeTable table{};
    for (size_t i = 0; i < bytes.size(); ++i)
        table[static_cast<uint8_t>(bytes[i])] = letters[i];
    return table;
}

void put_escaped(Bytes& out, std::string_view text) {
    static constexpr EscapeTable letters = escape_table({"\b\f\n\r\t\0\\'", 8}, "bfnrt0\\'");
    char* at = out.extend(2 * text.size());
    for (const char byte : text) {
        const char letter = letters[static_cast<uint8_t>(byte)];
        if (letter != 0)
            *at++ = '\\';
        *at++ = letter != 0 ? letter : byte;
    }
    out.resize(static_cast<size_t>(at - out.data()));
}

void put_json_escaped(Bytes& out, std::string_view text) {
    static constexpr EscapeTable letters = escape_table("\b\f\n\r\t\\/\"", "bfnrt\\/\"");
    for (size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<uint8_t>(text[i]);
        if (letters[byte] != 0) {
            out.push_back('\\');
            out.push_back(letters[byte]);
        } else if (byte < 0x20) {
            put_bytes(out, "\\u00");
            put_hex_byte(out, byte, true);
        } else if (byte == 0xE2 && (text.substr(i, 3) == "\u2028" || text.substr(i, 3) == "\u2029")) {
            i += 2;
            put_bytes(out, text[i] == '\xA8' ? "\\u2028" : "\\u2029");
        } else {
            out.push_back(text[i]);
        }
    }
}

void put_doubling_quotes(Bytes& out, std::string_view text) {
    for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
        put_bytes(out, text.substr(0, quote + 1));
        out.push_back('"');
        text.remove_prefix(quote + 1);
    }
    put_bytes(out, text);
}

} // namespace

void put_padded(Bytes& out, uint64_t value, size_t width) {
    std::array<char, 20> digits{};
    size_t start = digits.size();
    for (; value != 0 || digits.size() - start < width; value /= 10)
        digits[--start] = static_cast<char>('0' + value % 10);
    out.append(digits.data() + start, digits.size() - start);
}

void put_hex_byte(Bytes& out, uint8_t byte, bool upper_case) {
    const char* digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
    out.push_back(digits[byte >> 4]);
    out.push_back(digits[byte & 15]);
}

void put_date(Bytes& out, int64_t day) {
    const CivilDate date = civil_date(std::clamp(day, first_printed_day, last_printed_day));
    put_padded(out, date.year, 4);
    out.push_back('-');
    put_padded(out, date.month, 2);
    out.push_back('-');
    put_padded(out, date.day, 2);
}

void put_styled(Bytes& out, std::string_view text, TextStyle style) {
    if (style == TextStyle::plain)
        return put_bytes(out, text);
    if (style == TextStyle::escaped)
        return put_escaped(out, text);
    const char quote = style == TextStyle::quoted ? '\'' : '"';
    out.push_back(quote);
    if (style == TextStyle::quoted)
        put_escaped(out, text);
    else if (style == TextStyle::csv)
        put_doubling_quotes(out, text);
    else
        put_json_escaped(out, text);
    out.push_back(quote);
}

TextWriter scalar_writer(const Type& type, const ExprContext& context) {
    if (type.is_bool)
        return write_bool;
    if (type.is_float())
        return write_float;
    switch (type.id) {
    case TypeId::Decimal: return write_decimal;
    case TypeId::Date:
    case TypeId::Date32: return write_date;
    case TypeId::DateTime:
    case TypeId::DateTime64: return date_time_writer(type, TimeZone::of(type, context));
    case TypeId::Time:
    case TypeId::Time64: return write_time;
    case TypeId::UUID: return write_uuid;
    case TypeId::IPv4:
    case TypeId::IPv6: return write_address;
    default: return write_integer;
    }
}

} // namespace parts
