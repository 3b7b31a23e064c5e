#pragma once

#include "lib/index/filter.h"
#include "lib/index/kinds/text/analyzer.h"

namespace parts {

/// One question to a text index.
struct TextSearch {
    enum class Mode : uint8_t {
        all_tokens,
        any_token,
        substring,         ///< Any token that contains `tokens[0]`.
        substring_any_case ///< The same, whatever the case of ASCII letters.
    };
    Mode mode = Mode::all_tokens;
    std::vector<std::string> tokens;
};

/// A leaf can be true only in rows that one of these finds. Nothing for a leaf that the index does not understand.
using TextSearches = std::optional<std::vector<TextSearch>>;

/// Whether it is a search whose meaning depends on a text index. It is never computed here, yet that index judges it.
bool is_text_search(const Expr& call);

/// What ClickHouse asks a text index over `indexed` for one leaf of a filter.
TextSearches text_searches(const Expr& leaf, const ExprPtr& indexed, const TextAnalyzer& analyzer, const Scope& scope);

} // namespace parts
