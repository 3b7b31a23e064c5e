#pragma once

#include "lib/index/kinds/tokenizer.h"
#include "lib/schema/definition.h"

namespace parts {

/// The tokens of consecutive rows. Eight bytes may be read at the start of any of them.
struct RowTokens {
    size_t first_row = 0;
    Tokens tokens;
    Buffer<uint32_t> ends; ///< In `tokens`, for each row.
};

/// Turns the values of a text index into tokens: preprocessor, tokenizer, postprocessor. Threads may share it.
class TextAnalyzer {
public:
    /// The processors may be null. Refuses what it cannot compute.
    TextAnalyzer(const SkipIndexDefinition& index, TokenizerPtr tokenizer, const AstPtr& preprocessor,
                 const AstPtr& postprocessor);

    /// Visits all rows of the index's expression, a few thousand tokens at a time.
    void analyze(const ColumnPtr& values, const std::function<void(const RowTokens&)>& visit) const;

    [[nodiscard]] const Tokenizer& tokenizer() const { return *tokenizer_; }
    [[nodiscard]] bool has_preprocessor() const { return preprocessor_ != nullptr; }
    [[nodiscard]] bool has_postprocessor() const { return postprocessor_ != nullptr; }
    /// Whether the preprocessor, if there is one, changes nothing but the case of letters.
    [[nodiscard]] bool keeps_letters() const;

    // The same steps for the constants of a query.
    [[nodiscard]] std::string preprocess(std::string_view text) const;
    [[nodiscard]] std::vector<std::string> postprocess(std::vector<std::string> tokens) const;

private:
    ColumnPtr postprocess(RowTokens& batch) const;

    TokenizerPtr tokenizer_;
    /// Each reads one column: the values or an Array's items, a String, and tokens.
    ExprPtr preprocessor_, constant_preprocessor_, postprocessor_;
};

} // namespace parts
