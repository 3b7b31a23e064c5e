#include "lib/sql/token_cursor.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/sql/ast.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

std::string token_content(std::string_view quoted) {
    if (quoted.starts_with('\xE2'))
        return std::string(quoted.substr(typographic_quote_size, quoted.size() - 2 * typographic_quote_size));
    size_t position = 0;
    return unquote(quoted, position);
}

} // namespace

void advance_place(std::string_view text, size_t& line, size_t& column) {
    if (text.starts_with("\xEF\xBB\xBF"))
        text.remove_prefix(3);
    for (const char c : text) {
        if (c == '\n') {
            ++line;
            column = 1;
        } else if ((static_cast<unsigned char>(c) & 0xC0U) != 0x80U) {
            ++column;
        }
    }
}

TokenCursor::TokenCursor(std::string_view text, size_t line, size_t column)
    : text_(text), first_line_(line), first_column_(column) {
    Lexer lexer(text);
    while (tokens_.empty() || tokens_.back().kind != TokenKind::end) {
        const Token token = lexer.next();
        if (token.kind != TokenKind::comment)
            tokens_.push_back(token);
        if (token.kind == TokenKind::unclosed) {
            next_ = tokens_.size() - 1;
            fail(token.text.starts_with("/*") ? "this comment is never closed" : "this quote is never closed");
        }
    }
}

const Token& TokenCursor::peek(size_t ahead) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenCursor::take() {
    const Token& token = peek();
    next_ += at_end() ? 0 : 1;
    return token;
}

size_t TokenCursor::matched_tokens(std::string_view phrase, size_t ahead) const {
    for (size_t count = 1;; ++count) {
        const size_t space = phrase.find(' ');
        if (!equal_ignoring_case(peek(ahead + count - 1).text, phrase.substr(0, space)))
            return 0;
        if (space == std::string_view::npos)
            return count;
        phrase.remove_prefix(space + 1);
    }
}

bool TokenCursor::at(std::string_view phrase, size_t ahead) const {
    return matched_tokens(phrase, ahead) != 0;
}

bool TokenCursor::at_name(size_t ahead) const {
    return peek(ahead).kind == TokenKind::word || peek(ahead).kind == TokenKind::quoted_name;
}

bool TokenCursor::accept(std::string_view phrase) {
    const size_t count = matched_tokens(phrase, 0);
    next_ += count;
    return count != 0;
}

void TokenCursor::expect(std::string_view phrase) {
    if (!accept(phrase))
        fail_expecting(phrase.size() == 1 ? quote(phrase) : std::string(phrase));
}

void TokenCursor::expect_end() {
    while (accept(";")) {
    }
    if (!at_end())
        fail_expecting("the end of the statement");
}

std::string TokenCursor::take_name() {
    if (!at_name())
        fail_expecting("a name");
    const Token& token = take();
    return token.kind == TokenKind::word ? std::string(token.text) : token_content(token.text);
}

std::string TokenCursor::take_string() {
    if (peek().kind != TokenKind::string)
        fail_expecting("a string");
    return token_content(take().text);
}

std::string TokenCursor::take_parenthesized() {
    expect("(");
    std::string out;
    Token previous;
    for (size_t open = 1;;) {
        if (at_end())
            fail_expecting("')'");
        const Token token = take();
        open += token.text == "(" ? 1 : 0;
        if (token.text == ")" && --open == 0)
            return out;
        const bool two_words = !out.empty() && token.kind != TokenKind::symbol &&
                               (previous.kind != TokenKind::symbol || previous.text == ")");
        if (two_words || previous.text == "," || previous.text == "=" || token.text == "=")
            out += ' ';
        out += token.text;
        previous = token;
    }
}

std::string TokenCursor::text_since(size_t offset) const {
    const size_t end = next_ == 0 ? 0 : tokens_[next_ - 1].offset + tokens_[next_ - 1].text.size();
    return std::string(text_.substr(offset, end - std::min(end, offset)));
}

void TokenCursor::fail(const std::string& cause) const {
    size_t line = first_line_;
    size_t column = first_column_;
    advance_place(text_.substr(0, peek().offset), line, column);
    throw Error::usage(fmt::format("line {}, column {}: {}", line, column, cause), "correct the SQL at that place");
}

void TokenCursor::fail_expecting(std::string_view wanted) const {
    constexpr size_t longest_shown = 40;
    const std::string found = at_end() ? "the end of the text" : quote(peek().text.substr(0, longest_shown));
    fail(fmt::format("expected {} but found {}", wanted, found));
}

TokenCursor::Level::Level(TokenCursor& cursor) : cursor_(cursor) {
    if (cursor.depth_ == max_expression_depth)
        cursor.fail(fmt::format("the SQL nests deeper than {} levels", max_expression_depth));
    ++cursor.depth_;
}

} // namespace parts
