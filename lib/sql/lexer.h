#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace parts {

enum class TokenKind : uint8_t { end, word, quoted_name, string, number, symbol, comment, unclosed };

/// The bytes of a curly quote.
constexpr size_t typographic_quote_size = 3;

struct Token {
    TokenKind kind = TokenKind::end;
    std::string_view text; ///< As written, quotes included.
    size_t offset = 0;
};

/// Cuts SQL into tokens. It never fails: a stray byte is a symbol, and a quote or comment without its end is unclosed.
class Lexer {
public:
    /// `text` outlives the lexer and its tokens.
    explicit Lexer(std::string_view text) : text_(text) {}

    Token next();

private:
    [[nodiscard]] char peek(size_t ahead = 0) const;
    void skip_blanks();
    TokenKind scan();
    TokenKind scan_block_comment();
    TokenKind scan_quoted();
    TokenKind scan_number();
    void scan_word();

    std::string_view text_;
    size_t position_ = 0;
    Token previous_;
};

std::string to_lower_ascii(std::string_view text);

} // namespace parts
