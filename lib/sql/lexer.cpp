#include "lib/sql/lexer.h"

#include <algorithm>
#include <cctype>

namespace parts {
namespace {

bool is_sql_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_sql_word_byte(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

} // namespace

char Lexer::peek(size_t ahead) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
}

void Lexer::skip_blanks() {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    constexpr std::string_view no_break_space = "\xC2\xA0";
    while (position_ < text_.size()) {
        const std::string_view rest = text_.substr(position_);
        if (std::isspace(static_cast<unsigned char>(rest.front())) != 0)
            ++position_;
        else if (rest.starts_with(byte_order_mark))
            position_ += byte_order_mark.size();
        else if (rest.starts_with(no_break_space))
            position_ += no_break_space.size();
        else
            return;
    }
}

Token Lexer::next() {
    skip_blanks();
    const size_t begin = position_;
    const TokenKind kind = begin < text_.size() ? scan() : TokenKind::end;
    previous_ = {kind, text_.substr(begin, position_ - begin), begin};
    return previous_;
}

TokenKind Lexer::scan() {
    const std::string_view rest = text_.substr(position_);
    const char c = rest.front();
    if (rest.starts_with("--") || rest.starts_with("//") || rest.starts_with("# ") || rest.starts_with("#!")) {
        position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
        return TokenKind::comment;
    }
    if (rest.starts_with("/*"))
        return scan_block_comment();
    if (c == '\'' || c == '"' || c == '`')
        return scan_quoted();
    // The quotes that word processors put in. They have no escapes.
    if (rest.starts_with("\u2018") || rest.starts_with("\u201C")) {
        const bool is_string = rest.starts_with("\u2018");
        const size_t end = rest.find(is_string ? "\u2019" : "\u201D");
        position_ += end == std::string_view::npos ? rest.size() : end + typographic_quote_size;
        return end == std::string_view::npos ? TokenKind::unclosed
               : is_string                   ? TokenKind::string
                                             : TokenKind::quoted_name;
    }
    const bool touches_operand =
        previous_.offset + previous_.text.size() == position_ &&
        (previous_.kind == TokenKind::word || previous_.kind == TokenKind::quoted_name ||
         previous_.kind == TokenKind::number || previous_.text == ")" || previous_.text == "]");
    if (is_sql_digit(c) || (c == '.' && is_sql_digit(peek(1)) && !touches_operand))
        return scan_number();
    if (is_sql_word_byte(c)) {
        scan_word();
        return TokenKind::word;
    }
    for (const std::string_view symbol : {"<=>", "<=", ">=", "!=", "<>", "==", "||", "->", "::"}) {
        if (rest.starts_with(symbol)) {
            position_ += symbol.size();
            return TokenKind::symbol;
        }
    }
    ++position_;
    while ((static_cast<unsigned char>(peek()) & 0xC0U) == 0x80U) // The rest of a UTF-8 character.
        ++position_;
    return TokenKind::symbol;
}

void Lexer::scan_word() {
    while (is_sql_word_byte(peek()))
        ++position_;
}

TokenKind Lexer::scan_block_comment() {
    size_t open = 0;
    while (position_ < text_.size()) {
        const std::string_view pair = text_.substr(position_, 2);
        position_ += pair == "/*" || pair == "*/" ? 2 : 1;
        if (pair == "/*")
            ++open;
        else if (pair == "*/" && --open == 0)
            return TokenKind::comment;
    }
    return TokenKind::unclosed;
}

TokenKind Lexer::scan_quoted() {
    const char mark = text_[position_++];
    while (position_ < text_.size()) {
        const char c = text_[position_++];
        if (c == '\\' || (c == mark && peek() == mark))
            position_ = std::min(position_ + 1, text_.size());
        else if (c == mark)
            return mark == '\'' ? TokenKind::string : TokenKind::quoted_name;
    }
    return TokenKind::unclosed;
}

TokenKind Lexer::scan_number() {
    const auto scan_digits = [this] {
        while (is_sql_digit(peek()) || (peek() == '_' && is_sql_digit(peek(1))))
            ++position_;
    };
    if (peek() == '0' && std::string_view("xXbB").find(peek(1)) != std::string_view::npos) {
        scan_word();
        return TokenKind::number;
    }
    scan_digits();
    // In `t.1.2`, the numbers are tuple indexes and have no fraction.
    if (peek() == '.' && previous_.text != ".") {
        ++position_;
        scan_digits();
    }
    const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_sql_digit(peek(1 + sign))) {
        position_ += 1 + sign;
        scan_digits();
    }
    if (!is_sql_word_byte(peek()))
        return TokenKind::number;
    scan_word();
    return TokenKind::word;
}

std::string to_lower_ascii(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return lower;
}

} // namespace parts
