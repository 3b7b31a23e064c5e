#include "lib/expr/functions/json_document.h"

#include "formats/base/error.h"
#include "lib/expr/functions/text.h"
#include "lib/expr/scalar_text.h"
#include "lib/expr/value_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace parts {
namespace {

/// As in ClickHouse, a deeper document is not valid.
constexpr size_t max_json_depth = 1024;

bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

std::optional<int32_t> take_code_unit(std::string_view& text) {
    uint16_t unit = 0;
    if (text.size() < 4 || std::from_chars(text.data(), text.data() + 4, unit, 16).ptr != text.data() + 4)
        return std::nullopt;
    text.remove_prefix(4);
    return unit;
}

/// What follows \u: a character, or both halves of a surrogate pair.
bool take_unicode_escape(std::string_view& text, std::string& out) {
    std::optional<int32_t> code = take_code_unit(text);
    if (code && *code >= 0xD800 && *code < 0xDC00 && take_prefix(text, "\\u")) {
        const int32_t low = take_code_unit(text).value_or(0) - 0xDC00;
        if (low >= 0 && low < 0x400)
            code = 0x10000 + ((*code - 0xD800) << 10) + low;
    }
    if (!code || !utf8proc_codepoint_valid(*code))
        return false;
    std::array<uint8_t, 4> bytes{};
    out.append(reinterpret_cast<const char*>(bytes.data()),
               static_cast<size_t>(utf8proc_encode_char(*code, bytes.data())));
    return true;
}

struct JsonReader {
    std::string_view rest;

    bool take(std::string_view token) {
        rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
        return take_prefix(rest, token);
    }

    bool take_digits() {
        const size_t count = std::min(rest.find_first_not_of("0123456789"), rest.size());
        rest.remove_prefix(count);
        return count != 0;
    }

    bool string(std::string& out) {
        std::optional<std::string> text = read_json_string(rest);
        if (text)
            out = std::move(*text);
        return text.has_value();
    }

    bool number(JsonValue& out) {
        const char* begin = rest.data();
        take_prefix(rest, "-");
        if (!take_prefix(rest, "0") && !take_digits())
            return false;
        const char* whole_end = rest.data();
        if (take_prefix(rest, ".") && !take_digits())
            return false;
        if (take_prefix(rest, "e") || take_prefix(rest, "E")) {
            if (!take_prefix(rest, "+"))
                take_prefix(rest, "-");
            if (!take_digits())
                return false;
        }
        out.text.assign(begin, rest.data());
        const auto holds = [&](auto integer) { return std::from_chars(begin, whole_end, integer).ec == std::errc(); };
        if (whole_end != rest.data()) {
            out.kind = JsonValue::Kind::floating;
            return std::isfinite(std::strtod(out.text.c_str(), nullptr));
        }
        out.kind = holds(int64_t{}) ? JsonValue::Kind::int64 : JsonValue::Kind::uint64;
        if (!holds(int64_t{}) && !holds(uint64_t{}))
            throw Error::refused("JSON with an integer of more than 64 bits is not supported");
        return true;
    }

    bool members(JsonValue& out, std::string_view closing, size_t depth) {
        out.kind = closing == "}" ? JsonValue::Kind::object : JsonValue::Kind::array;
        if (take(closing))
            return true;
        do {
            JsonValue& item = out.items.emplace_back();
            if (out.kind == JsonValue::Kind::object && !(take("\"") && string(item.key) && take(":")))
                return false;
            if (depth == max_json_depth || !value(item, depth + 1))
                return false;
        } while (take(","));
        return take(closing);
    }

    bool value(JsonValue& out, size_t depth) {
        if (take("\"")) {
            out.kind = JsonValue::Kind::string;
            return string(out.text);
        }
        if (take("{"))
            return members(out, "}", depth);
        if (take("["))
            return members(out, "]", depth);
        for (const std::string_view word : {"null", "true", "false"}) {
            if (take(word)) {
                out.kind = word == "null" ? JsonValue::Kind::null : JsonValue::Kind::boolean;
                out.text = word;
                return true;
            }
        }
        return number(out);
    }
};

/// Here a slash stays bare.
void put_json_string(std::string_view text, Bytes& out) {
    Bytes escaped;
    put_styled(escaped, text, TextStyle::json);
    for (size_t i = 0; i < escaped.size(); ++i)
        if (i + 1 == escaped.size() || escaped[i + 1] != '/')
            out.push_back(escaped[i]);
}

} // namespace

std::optional<std::string> read_json_string(std::string_view& text) {
    constexpr std::string_view letters = "\"\\/bfnrt";
    constexpr std::string_view bytes = "\"\\/\b\f\n\r\t";
    std::string out;
    while (!text.empty() && static_cast<uint8_t>(text[0]) >= 0x20) {
        const char first = text[0];
        text.remove_prefix(1);
        if (first == '"')
            return out;
        if (first != '\\') {
            out += first;
        } else if (const size_t letter = text.empty() ? letters.size() : letters.find(text[0]);
                   letter < letters.size()) {
            out += bytes[letter];
            text.remove_prefix(1);
        } else if (!take_prefix(text, "u") || !take_unicode_escape(text, out)) {
            break;
        }
    }
    return std::nullopt;
}

std::optional<JsonValue> parse_json_document(std::string_view text) {
    JsonReader reader{text};
    JsonValue root;
    if (is_valid_utf8(text) && reader.value(root, 1) && reader.take("") && reader.rest.empty())
        return root;
    return std::nullopt;
}

void write_json_value(const JsonValue& value, Bytes& out) {
    const bool object = value.kind == JsonValue::Kind::object;
    if (object || value.kind == JsonValue::Kind::array) {
        out.push_back(object ? '{' : '[');
        for (const JsonValue& item : value.items) {
            if (&item != value.items.data())
                out.push_back(',');
            if (object) {
                put_json_string(item.key, out);
                out.push_back(':');
            }
            write_json_value(item, out);
        }
        out.push_back(object ? '}' : ']');
    } else if (value.kind == JsonValue::Kind::string) {
        put_json_string(value.text, out);
    } else if (value.kind == JsonValue::Kind::floating) {
        put_bytes(out, format_value(parse_value(value.text, simple_type(TypeId::Float64)), 0));
    } else {
        put_bytes(out, value.text == "-0" ? "0" : value.text);
    }
}

} // namespace parts
