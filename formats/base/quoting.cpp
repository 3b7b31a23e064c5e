#include "formats/base/quoting.h"

#include "formats/base/error.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

namespace parts {
namespace {

constexpr std::string_view control_bytes{"\b\f\n\r\t\0\a\v\x1B", 9};
constexpr std::string_view control_letters = "bfnrt0ave";
/// ClickHouse reads all of the escapes above, and writes only the first six.
constexpr size_t written_escapes = 6;

bool is_word_byte(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::optional<char> hex_byte(std::string_view text, size_t position) {
    if (position + 2 > text.size())
        return std::nullopt;
    uint8_t value = 0;
    const char* first = text.data() + position;
    if (std::from_chars(first, first + 2, value, 16).ptr != first + 2)
        return std::nullopt;
    return static_cast<char>(value);
}

/// `position` follows the backslash.
void read_escape(std::string_view text, size_t& position, std::string& out) {
    const char letter = text[position++];
    if (const auto byte = letter == 'x' ? hex_byte(text, position) : std::nullopt) {
        out += *byte;
        position += 2;
    } else if (const size_t known = control_letters.find(letter); known != std::string_view::npos) {
        out += control_bytes[known];
    } else if (letter != 'N') {
        // An unknown escape keeps its backslash, so that LIKE patterns and regular expressions see it.
        if (std::string_view("\\'\"`/=").find(letter) == std::string_view::npos &&
            static_cast<unsigned char>(letter) >= ' ')
            out += '\\';
        out += letter;
    }
}

} // namespace

std::string quote(std::string_view text, char quote) {
    std::string out(1, quote);
    for (const char c : text) {
        const size_t control = control_bytes.find(c);
        if (control < written_escapes || c == quote || c == '\\')
            out += '\\';
        out += control < written_escapes ? control_letters[control] : c;
    }
    return out + quote;
}

std::string quote_name_if_needed(std::string_view name) {
    static constexpr std::array<std::string_view, 7> keywords{"null",   "distinct", "all",   "table",
                                                              "select", "from",     "values"};
    const bool plain = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
                       std::ranges::all_of(name, is_word_byte) &&
                       std::ranges::none_of(keywords, [&](auto keyword) { return equal_ignoring_case(name, keyword); });
    return plain ? std::string(name) : quote(name, '`');
}

std::string unquote(std::string_view text, size_t& position) {
    const char delimiter = text[position++];
    std::string out;
    while (position < text.size()) {
        const char c = text[position++];
        if (c == '\\' && position < text.size())
            read_escape(text, position, out);
        else if (c != delimiter)
            out += c;
        else if (position < text.size() && text[position] == delimiter)
            out += text[position++];
        else
            return out;
    }
    throw Error::usage(std::string("a closing ") + delimiter + " is missing");
}

std::string escape_for_file_name(std::string_view name) {
    std::string out;
    for (const char c : name) {
        const auto byte = static_cast<unsigned char>(c);
        if (is_word_byte(c))
            out += c;
        else
            out += {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
    }
    return out;
}

std::string unescape_file_name(std::string_view name) {
    std::string out;
    for (size_t i = 0; i < name.size(); ++i) {
        const auto byte = name[i] == '%' ? hex_byte(name, i + 1) : std::nullopt;
        out += byte.value_or(name[i]);
        i += byte ? 2 : 0;
    }
    return out;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b,
                              [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

} // namespace parts
