#pragma once

#include "formats/base/error.h"

#include <charconv>

namespace parts {

/// The whole of `text` as a decimal number, or nothing.
template <class T>
std::optional<T> parse_decimal(std::string_view text) {
    T value{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

/// Reads the line-based metadata files. Anything unexpected is a damaged Error with its offset.
class TextScanner {
public:
    explicit TextScanner(std::string_view text) : text_(text) {}

    void expect(std::string_view literal);
    void expect_end() const;
    /// The text before the next `delimiter`, which is consumed too.
    std::string_view until(char delimiter);
    uint64_t number_until(char delimiter);
    std::string backquoted();
    [[nodiscard]] std::string_view rest() const { return text_.substr(position_); }
    [[nodiscard]] Error damaged(std::string cause) const;

private:
    std::string_view text_;
    size_t position_ = 0;
};

} // namespace parts
