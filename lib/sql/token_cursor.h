#pragma once

#include "lib/sql/lexer.h"

#include <vector>

namespace parts {

/// A position in the tokens of one statement. A "phrase" is keywords or symbols separated by spaces, such as
/// "ORDER BY" or "( )"; letter case is ignored.
class TokenCursor {
public:
    /// `text` outlives the cursor, and starts at the given line and column of its file.
    explicit TokenCursor(std::string_view text, size_t line = 1, size_t column = 1);

    [[nodiscard]] const Token& peek(size_t ahead = 0) const;
    const Token& take();
    [[nodiscard]] bool at(std::string_view phrase, size_t ahead = 0) const;
    [[nodiscard]] bool at_name(size_t ahead = 0) const;
    [[nodiscard]] bool at_end() const { return peek().kind == TokenKind::end; }
    bool accept(std::string_view phrase);
    void expect(std::string_view phrase);
    /// Allows semicolons before the end.
    void expect_end();

    /// A bare or quoted name.
    std::string take_name();
    std::string take_string();
    /// The tokens from "(" to its ")", without those two, spaced as ClickHouse spaces a type or a codec.
    std::string take_parenthesized();
    /// The text from a token's offset to the end of the last token taken.
    [[nodiscard]] std::string text_since(size_t offset) const;

    /// Throws a usage Error that gives the line and column of the next token.
    [[noreturn]] void fail(const std::string& cause) const;
    [[noreturn]] void fail_expecting(std::string_view wanted) const;

    /// Counts one level of the parser's recursion while it lives.
    class Level {
    public:
        explicit Level(TokenCursor& cursor);
        ~Level() { --cursor_.depth_; }
        Level(const Level&) = delete;
        Level& operator=(const Level&) = delete;

    private:
        TokenCursor& cursor_;
    };

private:
    [[nodiscard]] size_t matched_tokens(std::string_view phrase, size_t ahead) const;

    std::string_view text_;
    size_t first_line_, first_column_;
    std::vector<Token> tokens_;
    size_t next_ = 0;
    size_t depth_ = 0;
};

/// Moves a line and a column past `text`.
void advance_place(std::string_view text, size_t& line, size_t& column);

} // namespace parts
