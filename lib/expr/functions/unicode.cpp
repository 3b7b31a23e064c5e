#include "lib/expr/functions/families.h"
#include "lib/expr/functions/text.h"

#include <utf8proc.h>

#include <array>

// Functions that know the characters of UTF-8.

namespace parts {
namespace {

constexpr int32_t no_character = -1;

/// Takes the first character off `text`. A byte that starts none is taken alone, and gives `no_character`.
int32_t take_character(std::string_view& text) {
    int32_t code = no_character;
    const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    text.remove_prefix(static_cast<size_t>(std::max<ptrdiff_t>(length, 1)));
    return length > 0 ? code : no_character;
}

void put_character(int32_t code, Bytes& out) {
    std::array<uint8_t, 4> bytes{};
    out.append(reinterpret_cast<const char*>(bytes.data()),
               static_cast<size_t>(utf8proc_encode_char(code, bytes.data())));
}

bool has_case(int32_t code) {
    const utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

/// Marks, modifiers and the punctuation inside words do not decide whether a sigma ends its word.
bool is_ignored_by_case(int32_t code) {
    constexpr std::u32string_view inside_words = U"'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52"
                                                 U"\uFE55\uFF07\uFF0E\uFF1A";
    constexpr std::array categories{UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME, UTF8PROC_CATEGORY_CF,
                                    UTF8PROC_CATEGORY_LM, UTF8PROC_CATEGORY_SK};
    return inside_words.find(static_cast<char32_t>(code)) != std::u32string_view::npos ||
           std::ranges::count(categories, utf8proc_category(code)) != 0;
}

bool starts_with_letter(std::string_view text) {
    while (!text.empty())
        if (const int32_t code = take_character(text); !is_ignored_by_case(code))
            return has_case(code);
    return false;
}

void write_lower_case(std::string_view text, Bytes& out) {
    for (bool in_word = false; !text.empty();) {
        const char first = text.front();
        const int32_t code = take_character(text);
        if (code == no_character)
            out.push_back(first);
        else if (code == U'İ')
            put_bytes(out, "i\u0307");
        else if (code == U'Σ' && in_word && !starts_with_letter(text))
            put_character(U'ς', out);
        else
            put_character(utf8proc_tolower(code), out);
        in_word = is_ignored_by_case(code) ? in_word : has_case(code);
    }
}

/// A small letter that folds to several, such as a ligature, has the capitals of those.
void write_upper_case(std::string_view text, Bytes& out) {
    while (!text.empty()) {
        const char first = text.front();
        const int32_t code = take_character(text);
        if (code == no_character) {
            out.push_back(first);
            continue;
        }
        std::array<int32_t, 4> letters{};
        ptrdiff_t count = utf8proc_decompose_char(code, letters.data(), letters.size(), UTF8PROC_CASEFOLD, nullptr);
        if (count < 2 || utf8proc_category(code) == UTF8PROC_CATEGORY_LU) {
            letters[0] = code;
            count = 1;
        }
        for (const int32_t letter : std::span(letters).first(static_cast<size_t>(count)))
            put_character(utf8proc_toupper(letter), out);
    }
}

Binder case_mapping(void (*write)(std::string_view text, Bytes& out), char first_ascii) {
    return [=](const Call& call) {
        call.require(call[0].id == TypeId::String);
        return string_function([=](const Operands& in, size_t i, Bytes& out) {
            const std::string_view text = in[0].text(i);
            if (!is_ascii(text))
                return write(text, out);
            std::ranges::transform(text, out.extend(text.size()),
                                   [=](char byte) { return flip_case(byte, first_ascii); });
        });
    };
}

BoundFunction bind_is_valid_utf8(const Call& call) {
    call.require_strings(1);
    return integer_function(flag_type(), [](const Operands& in, size_t i) { return is_valid_utf8(in[0].text(i)); });
}

BoundFunction bind_is_ascii(const Call& call) {
    call.require_strings(1);
    return integer_function(flag_type(), [](const Operands& in, size_t i) { return is_ascii(in[0].text(i)); });
}

} // namespace

bool is_valid_utf8(std::string_view text) {
    while (!text.empty()) {
        if ((text.front() & 0x80) == 0)
            text.remove_prefix(1);
        else if (take_character(text) == no_character)
            return false;
    }
    return true;
}

Functions unicode_functions() {
    return {
        {"lowerUTF8", 1, 1, case_mapping(write_lower_case, 'A')},
        {"upperUTF8", 1, 1, case_mapping(write_upper_case, 'a')},
        {"isValidUTF8", 1, 1, bind_is_valid_utf8},
        {"isValidASCII", 1, 1, bind_is_ascii, 0, {"isASCII"}},
    };
}

} // namespace parts
