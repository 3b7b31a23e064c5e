#pragma once

#include "formats/base/buffer.h"
#include "lib/sql/ast.h"

namespace parts {

/// Views into the texts that they came from.
using Tokens = Buffer<std::string_view>;

/// Cuts text into the tokens of an index. Threads may share one.
class Tokenizer {
public:
    /// Takes any of ClickHouse's names. Refuses an unknown one, and arguments that it does not know.
    static std::shared_ptr<const Tokenizer> create(std::string_view name, const AstList& arguments);
    virtual ~Tokenizer() = default;

    enum class Kind : uint8_t { words, segmented_words, ngrams, sparse_grams, separated, whole };
    [[nodiscard]] virtual Kind kind() const = 0;
    /// In characters; 0 unless the tokens are n-grams.
    [[nodiscard]] virtual size_t ngram_length() const { return 0; }
    /// Appends the tokens in order. None is empty.
    virtual void split(std::string_view text, Tokens& out) const = 0;

    /// Whether a piece of a text tells any of its tokens, which the members below need.
    [[nodiscard]] bool searches_substrings() const { return kind() != Kind::separated && kind() != Kind::whole; }
    /// Tokens of every text that holds `piece`, with more before it only if `open_left`, and after it if `open_right`.
    [[nodiscard]] std::vector<std::string> substring_tokens(std::string_view piece, bool open_left,
                                                            bool open_right) const;
    /// Tokens of every text that matches a LIKE pattern.
    [[nodiscard]] std::vector<std::string> pattern_tokens(std::string_view pattern) const;
};

using TokenizerPtr = std::shared_ptr<const Tokenizer>;

/// ASCII letters and digits, and all bytes beyond ASCII.
bool is_word_byte(char byte);

} // namespace parts
