#include "lib/expr/text_parser.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/wide_numbers.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace parts {
namespace {

bool only_digits(std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
    return negative;
}

std::string_view without_spaces(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

bool parse_bool(std::string_view text, Column& out) {
    static constexpr auto words =
        std::to_array<std::string_view>({"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y", "off", "on",
                                         "disable", "enable", "disabled", "enabled"});
    const auto* word = std::ranges::find_if(words, [&](auto known) { return equal_ignoring_case(text, known); });
    out.data.push_back(static_cast<char>((word - words.begin()) % 2));
    return word != words.end();
}

template <class Float>
bool parse_float(std::string_view text, Column& out) {
    const bool negative = take_sign(text);
    Float value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::result_out_of_range)
        value = static_cast<Float>(std::strtod(std::string(text).c_str(), nullptr));
    const double widened = negative ? -value : value;
    out.append(from_doubles({&widened, 1}, out.type));
    return !text.empty() && !text.starts_with('-') && end == text.data() + text.size();
}

bool parse_decimal(std::string_view text, Column& out) {
    if (text.empty())
        return false;
    const bool negative = take_sign(text);
    int64_t shift = out.type->scale;
    if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
        std::string_view digits = text.substr(mark + 1);
        const int64_t sign = take_sign(digits) ? -1 : 1;
        if (digits.empty() || digits.size() > 4 || !only_digits(digits))
            return false;
        shift += sign * std::stoi(std::string(digits));
        text = text.substr(0, mark);
    }
    std::string digits(text);
    if (const size_t point = digits.find('.'); point != std::string::npos) {
        digits.erase(point, 1);
        shift -= static_cast<int64_t>(digits.size() - point);
    }
    if (!only_digits(digits))
        return false;
    digits.resize(static_cast<size_t>(std::max<int64_t>(static_cast<int64_t>(digits.size()) + shift, 0)), '0');
    digits.erase(0, digits.find_first_not_of('0'));
    return digits.size() <= decimal_of_width(out.type->width, 0)->precision && read_wide_digits(digits, negative, out);
}

bool parse_uuid(std::string_view text, Column& out) {
    std::string digits(text);
    if (digits.size() == 36)
        for (const size_t dash : {23, 18, 13, 8})
            digits.erase(dash, 1);
    if (digits.size() != 32 || std::ranges::any_of(digits, [](char digit) { return hex_digit_value(digit) < 0; }))
        return false;
    char* halves = out.data.extend(16);
    for (size_t i = 0; i < 16; ++i)
        halves[i ^ 7] = static_cast<char>(hex_digit_value(digits[2 * i]) * 16 + hex_digit_value(digits[2 * i + 1]));
    return true;
}

std::optional<uint32_t> parse_ipv4(std::string_view text) {
    uint32_t address = 0;
    for (int octet = 0; octet < 4; ++octet) {
        const std::string_view digits = octet < 3 ? text.substr(0, text.find('.')) : text;
        uint32_t value = 256;
        std::from_chars(digits.data(), digits.data() + digits.size(), value);
        if (!only_digits(digits) || digits.size() > 3 || value > 255)
            return std::nullopt;
        if (digits.size() > 1 && digits[0] == '0')
            throw Error::refused("ClickHouse's functions disagree about IPv4 addresses with leading zeros");
        address = address << 8 | value;
        text.remove_prefix(std::min(digits.size() + 1, text.size()));
    }
    return address;
}

bool parse_address(std::string_view text, Column& out) {
    const auto ipv4 = parse_ipv4(text);
    if (out.type->id == TypeId::IPv4) {
        put(out.data, ipv4.value_or(0));
    } else if (ipv4) {
        out.data.append_zeros(10);
        put<uint16_t>(out.data, 0xFFFF);
        put(out.data, htonl(*ipv4));
    } else {
        return text.find('\0') == std::string_view::npos &&
               inet_pton(AF_INET6, std::string(text).c_str(), out.data.extend(16)) == 1;
    }
    return ipv4.has_value();
}

bool parse_enum(std::string_view text, Column& out) {
    const auto& items = out.type->enum_items;
    const auto item = std::ranges::find(items, text, &EnumItem::label);
    if (item != items.end())
        out.data.append(reinterpret_cast<const char*>(&item->value), out.type->width);
    return item != items.end();
}

/// Splits at each `separator` outside quotes and brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    size_t start = 0;
    int depth = 0;
    bool in_quotes = false;
    for (size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '\'')
            in_quotes = !in_quotes;
        else if (in_quotes)
            i += c == '\\' ? 1 : 0;
        else if (c == '[' || c == '(' || c == '{')
            ++depth;
        else if (c == ']' || c == ')' || c == '}')
            --depth;
        if (c == separator && depth == 0 && !in_quotes) {
            pieces.push_back(without_spaces(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    if (!text.empty())
        pieces.push_back(without_spaces(text.substr(start)));
    return pieces;
}

class ValueParser {
public:
    ValueParser(const Type& type, const ExprContext& context, bool wrap)
        : zone_(TimeZone::of(type, context)), wrap_(wrap) {
        for (const TypePtr& child : type.children)
            children_.emplace_back(*child, context, wrap);
    }

    /// Appends a row. After a failure `out` may hold part of one.
    bool parse(std::string_view text, Column& out) const {
        const Type& type = *out.type;
        if (type.is_bool)
            return parse_bool(text, out);
        if (type.is_integer() || type.id == TypeId::Interval)
            return parse_integer(text, out);
        if (type.id >= TypeId::Date && type.id <= TypeId::Time64) {
            const auto value = parse_date_or_time(text, type, zone_);
            const int64_t stored = value.value_or(0);
            out.data.append(reinterpret_cast<const char*>(&stored), type.width);
            return value.has_value();
        }
        switch (type.id) {
        case TypeId::BFloat16:
        case TypeId::Float32: return parse_float<float>(text, out);
        case TypeId::Float64: return parse_float<double>(text, out);
        case TypeId::Decimal: return parse_decimal(text, out);
        case TypeId::Enum8:
        case TypeId::Enum16: return parse_enum(text, out);
        case TypeId::UUID: return parse_uuid(text, out);
        case TypeId::IPv4:
        case TypeId::IPv6: return parse_address(text, out);
        case TypeId::String: out.push_bytes(text); return true;
        case TypeId::FixedString:
            put_bytes(out.data, text);
            out.data.append_zeros(type.width - std::min(type.width, text.size()));
            return text.size() <= type.width;
        case TypeId::Nullable: out.data.push_back(0); return children_[0].parse(text, out.children[0]);
        case TypeId::Array: return parse_list(text, "[]", out);
        case TypeId::Map: return parse_list(text, "{}", out);
        case TypeId::Tuple: return enclosed(text, "()") && parse_elements(split_outside_brackets(text, ','), out);
        case TypeId::JSON:
            if (text != "{}")
                throw Error::refused("reading text other than '{}' as JSON is not supported");
            out.append_defaults(1);
            return true;
        default: throw Error::refused("reading text as " + type.name + " is not supported");
        }
    }

private:
    static bool enclosed(std::string_view& text, std::string_view brackets) {
        if (!text.starts_with(brackets[0]) || !text.ends_with(brackets[1]))
            return false;
        text = without_spaces(text.substr(1, text.size() - 2));
        return true;
    }

    bool parse_integer(std::string_view text, Column& out) const {
        const bool negative = take_sign(text);
        if (text.empty() || !only_digits(text) || (negative && out.type->is_unsigned_integer()))
            return false;
        return read_wide_digits(text, negative, out) || wrap_;
    }

    /// A value inside brackets, where text is quoted.
    bool parse_nested(std::string_view text, Column& out) const {
        if (equal_ignoring_case(text, "NULL")) {
            out.append_defaults(1);
            return true;
        }
        const Type& type = *bare_type(out.type);
        if (type.is_number() || !type.children.empty())
            return parse(text, out);
        size_t end = 0;
        return text.starts_with('\'') && parse(unquote(text, end), out) && end == text.size();
    }

    bool parse_elements(const std::vector<std::string_view>& texts, Column& out) const {
        bool parsed = texts.size() == children_.size() && !texts.empty();
        for (size_t i = 0; parsed && i < texts.size(); ++i)
            parsed = children_[i].parse_nested(texts[i], out.children[i]);
        return parsed;
    }

    bool parse_list(std::string_view text, std::string_view brackets, Column& out) const {
        if (!enclosed(text, brackets))
            return false;
        Column& items = out.children.front();
        for (const std::string_view item : split_outside_brackets(text, ','))
            if (out.type->id == TypeId::Map ? !children_[0].parse_elements(split_outside_brackets(item, ':'), items)
                                            : !children_[0].parse_nested(item, items))
                return false;
        out.offsets.push_back(items.size());
        return true;
    }

    const TimeZone& zone_;
    bool wrap_;
    std::vector<ValueParser> children_;
};

} // namespace

int hex_digit_value(char digit) {
    int value = -1;
    std::from_chars(&digit, &digit + 1, value, 16);
    return value;
}

Column parse_strings(const Column& strings, const TypePtr& type, const ExprContext& context, Bytes* failures) {
    const ValueParser parser(*type, context, failures == nullptr);
    Column out(type);
    Column value(type);
    for (size_t row = 0; row < strings.size(); ++row) {
        std::string_view text = strings.bytes_at(row);
        if (strings.type->id == TypeId::FixedString)
            text = text.substr(0, text.find_last_not_of('\0') + 1);
        value.clear();
        const bool parsed = parser.parse(text, value);
        if (failures != nullptr)
            failures->push_back(parsed ? 0 : 1);
        else if (!parsed)
            throw Error::usage(quote(text.substr(0, 80)) + " is not a value of the type " + type->name);
        parsed ? out.append(value) : out.append_defaults(1);
    }
    return out;
}

} // namespace parts
