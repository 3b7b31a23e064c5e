#include "lib/index/patterns.h"

#include <algorithm>
#include <cctype>

namespace parts {
namespace {

/// Takes literal characters from the front of `regexp`, leaving out one that a quantifier makes optional.
std::string take_literal_run(std::string_view& regexp) {
    std::string run;
    while (!regexp.empty()) {
        const bool escaped =
            regexp[0] == '\\' && regexp.size() > 1 && std::isalnum(static_cast<unsigned char>(regexp[1])) == 0;
        if (!escaped && std::string_view("\\|()[^$.?*+{").find(regexp[0]) != std::string_view::npos)
            break;
        run += regexp[escaped ? 1 : 0];
        regexp.remove_prefix(escaped ? 2 : 1);
    }
    if (!run.empty() && !regexp.empty() && std::string_view("?*{").find(regexp[0]) != std::string_view::npos)
        run.pop_back();
    return run;
}

/// Drops one construct that is not a literal: an escape, a class, a group, a count or a single sign.
void drop_regexp_construct(std::string_view& regexp) {
    size_t open = 0;
    size_t length = 0;
    do {
        const char c = regexp[length];
        length += c == '\\' ? 2 : 1;
        if (c == '(' || c == '[' || c == '{')
            ++open;
        else if (open > 0 && (c == ')' || c == ']' || c == '}'))
            --open;
    } while (open > 0 && length < regexp.size());
    regexp.remove_prefix(std::min(length, regexp.size()));
}

/// Takes a group of literal alternatives, `(ab|cd)`, that must occur. Takes nothing, and gives none, for any other.
std::vector<std::string> take_literal_group(std::string_view& regexp) {
    std::string_view rest = regexp;
    std::vector<std::string> choices;
    for (char opener = '('; rest.starts_with(opener); opener = '|') {
        rest.remove_prefix(1);
        choices.push_back(take_literal_run(rest));
    }
    if (choices.empty() || !rest.starts_with(')') || rest.find_first_of("?*{") == 1)
        return {};
    regexp = rest.substr(1);
    return choices;
}

/// Takes a literal run, with at most one group of alternatives in it, and gives each text that it can match.
std::vector<std::string> take_literal_choices(std::string_view& regexp) {
    const std::string head = take_literal_run(regexp);
    std::vector<std::string> choices = take_literal_group(regexp);
    if (choices.empty())
        return {head};
    const std::string tail = take_literal_run(regexp);
    for (std::string& choice : choices)
        choice.insert(0, head).append(tail);
    return choices;
}

size_t shortest_length(const std::vector<std::string>& texts) {
    return texts.empty() ? 0 : std::ranges::min(texts, {}, &std::string::size).size();
}

} // namespace

bool LikePieces::is_prefix_alone() const {
    return !is_literal() && only_percent &&
           std::all_of(pieces.begin() + 1, pieces.end(), [](const std::string& piece) { return piece.empty(); });
}

LikePieces split_like_pattern(std::string_view pattern) {
    LikePieces result{{""}};
    for (size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] == '%' || pattern[i] == '_') {
            result.only_percent &= pattern[i] == '%';
            result.pieces.emplace_back();
            continue;
        }
        const std::string_view next = pattern.substr(i + 1, 1);
        if (pattern[i] == '\\' && (next == "%" || next == "_" || next == "\\"))
            ++i;
        result.pieces.back() += pattern[i];
    }
    return result;
}

std::string regexp_prefix(std::string_view regexp) {
    if (!regexp.starts_with('^'))
        return {};
    regexp.remove_prefix(1);
    const std::vector<std::string> choices =
        regexp.starts_with('(') ? take_literal_group(regexp) : std::vector{take_literal_run(regexp)};
    if (choices.empty() || regexp.find('|') != std::string_view::npos)
        return {};
    const auto [least, greatest] = std::ranges::minmax(choices);
    return {least.begin(), std::ranges::mismatch(least, greatest).in1};
}

std::vector<std::string> regexp_required_texts(std::string_view regexp) {
    constexpr size_t shortest_useful = 3;
    if (regexp.find("(?") != std::string_view::npos)
        return {};
    std::vector<std::string> required;
    for (bool more = true; more;) {
        std::vector<std::string> best;
        while (!regexp.empty() && !regexp.starts_with('|')) {
            if (auto choices = take_literal_choices(regexp); shortest_length(choices) > shortest_length(best))
                best = std::move(choices);
            if (!regexp.empty() && !regexp.starts_with('|'))
                drop_regexp_construct(regexp);
        }
        if (shortest_length(best) < shortest_useful)
            return {};
        required.insert(required.end(), best.begin(), best.end());
        more = !regexp.empty();
        regexp.remove_prefix(more ? 1 : 0);
    }
    return required;
}

std::string text_after_prefix(std::string prefix) {
    while (prefix.ends_with('\xFF'))
        prefix.pop_back();
    if (!prefix.empty())
        prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
    return prefix;
}

} // namespace parts
