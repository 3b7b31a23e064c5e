#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string_view>

namespace parts {

/// Whether a byte of UTF-8 is not the first of its character.
inline bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

inline size_t count_characters(std::string_view text) {
    return text.size() - static_cast<size_t>(std::ranges::count_if(text, continues_character));
}

inline bool is_ascii(std::string_view text) {
    return std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
}

bool is_valid_utf8(std::string_view text);

/// Flips the case of the 26 letters from `first` on.
inline char flip_case(char byte, char first) {
    return static_cast<char>(static_cast<uint8_t>(byte - first) < 26 ? byte ^ 0x20 : byte);
}

inline bool belongs_to_token(unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0;
}

} // namespace parts
