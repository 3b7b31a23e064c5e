#pragma once

#include <string>
#include <string_view>
#include <vector>

// What an index can learn from a LIKE pattern or a regular expression.
namespace parts {

/// The text between wildcards, with escapes resolved. There is one piece more than there are wildcards.
struct LikePieces {
    std::vector<std::string> pieces;
    bool only_percent = true; ///< No wildcard is `_`.

    [[nodiscard]] bool is_literal() const { return pieces.size() == 1; }
    /// Whether every text that starts with the first piece matches.
    [[nodiscard]] bool is_prefix_alone() const;
};
LikePieces split_like_pattern(std::string_view pattern);

/// What every match of an expression anchored with ^ starts with; empty if that is not known.
std::string regexp_prefix(std::string_view regexp);
/// Literal texts of which every match contains one. Empty if none is known.
std::vector<std::string> regexp_required_texts(std::string_view regexp);

/// The least text above all that start with `prefix`; empty if there is none.
std::string text_after_prefix(std::string prefix);

} // namespace parts
