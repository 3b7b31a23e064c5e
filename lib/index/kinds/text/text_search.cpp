#include "lib/index/kinds/text/text_search.h"

#include "lib/expr/cast.h"
#include "lib/index/patterns.h"

#include <algorithm>

namespace parts {
namespace {

using Mode = TextSearch::Mode;
using Texts = std::vector<std::string>;

/// text_index_like_min_pattern_length.
constexpr size_t min_scanned_substring = 4;

TextSearches one_search(Mode mode, Texts tokens) {
    return std::vector<TextSearch>{{mode, std::move(tokens)}};
}

/// For functions that are false without any token, whereas `all_tokens` then finds every row.
TextSearches some_search(Mode mode, Texts tokens) {
    return tokens.empty() ? std::vector<TextSearch>{} : one_search(mode, std::move(tokens));
}

std::string plain_name(const std::string& function) {
    if (function == "hasAnyToken" || function == "hasAllToken")
        return function + "s";
    return function == "matchPhrase" ? "hasPhrase" : function;
}

/// The items of a constant Array of strings.
std::optional<Texts> constant_texts(const ExprPtr& constant) {
    if (constant->type->id != TypeId::Array)
        return std::nullopt;
    const Column& items = constant->value->children.front();
    Texts texts;
    for (size_t row = 0; row < items.size(); ++row) {
        const auto text = constant_text(constant_expr(slice(items, row, row + 1)));
        if (!text)
            return std::nullopt;
        texts.push_back(*text);
    }
    return texts;
}

void collect_element_lookups(const Expr& expr, std::vector<const Expr*>& out) {
    if (expr.is_call("arrayElement"))
        return out.push_back(&expr);
    for (const ExprPtr& argument : expr.arguments)
        collect_element_lookups(*argument, out);
}

class TextSearchMaker {
public:
    TextSearchMaker(const ExprPtr& indexed, const TextAnalyzer& analyzer, const Scope& scope)
        : indexed_(*indexed), analyzer_(analyzer), tokenizer_(analyzer.tokenizer()), scope_(scope) {}

    [[nodiscard]] TextSearches of_leaf(const Expr& leaf) const {
        if (leaf.kind == ExprKind::constant)
            return true_rows(*leaf.value)[0] == 0 ? std::vector<TextSearch>{} : TextSearches();
        if (TextSearches by_key = needed_map_key(leaf))
            return by_key;
        if (leaf.arguments.size() != 2)
            return std::nullopt;
        const bool is_mirrored = leaf.function == "equals" && is_constant(leaf.arguments[0]);
        const ExprPtr& subject = leaf.arguments[is_mirrored ? 1 : 0];
        const ExprPtr& constant = leaf.arguments[is_mirrored ? 0 : 1];
        if (!is_constant(constant) || is_null_constant(constant))
            return std::nullopt;
        if (leaf.function == "in")
            return membership(subject, constant);
        const std::optional<std::string> text = constant_text(constant);
        if (text && (holds_side("mapKeys", *subject) || holds_side("mapValues", *subject)))
            return map_search(leaf.function, *text);
        if (subject->name != indexed_.name && !(is_indexed_map_value(*subject) && text && !text->empty()))
            return std::nullopt;
        if (text)
            return text_search(plain_name(leaf.function), *text);
        const std::optional<Texts> texts = constant_texts(constant);
        return texts ? list_search(plain_name(leaf.function), *texts) : std::nullopt;
    }

private:
    [[nodiscard]] bool holds_side(std::string_view side, const Expr& map) const {
        return indexed_.is_call(side) && indexed_.arguments[0]->name == map.name;
    }
    [[nodiscard]] bool is_indexed_map_value(const Expr& subject) const {
        return subject.is_call("arrayElement") && holds_side("mapValues", *subject.arguments[0]);
    }
    [[nodiscard]] bool has_processor() const { return analyzer_.has_preprocessor() || analyzer_.has_postprocessor(); }

    [[nodiscard]] Texts whole_tokens(std::string_view text) const { return substring_tokens(text, false, false); }
    [[nodiscard]] Texts substring_tokens(std::string_view text, bool open_left, bool open_right) const {
        return analyzer_.postprocess(tokenizer_.substring_tokens(analyzer_.preprocess(text), open_left, open_right));
    }
    [[nodiscard]] TextSearches like_search(std::string_view pattern) const {
        if (!tokenizer_.searches_substrings())
            return std::nullopt;
        return one_search(Mode::all_tokens,
                          analyzer_.postprocess(tokenizer_.pattern_tokens(analyzer_.preprocess(pattern))));
    }

    /// A search for each text; nothing if one has no tokens.
    [[nodiscard]] TextSearches any_text(const Texts& texts, bool open) const {
        std::vector<TextSearch> searches;
        for (const std::string& text : texts)
            if (searches.emplace_back(TextSearch{Mode::all_tokens, substring_tokens(text, open, open)}).tokens.empty())
                return std::nullopt;
        return searches;
    }

    /// Any test of one `map['key']` that is false on an empty map needs the key.
    [[nodiscard]] TextSearches needed_map_key(const Expr& leaf) const {
        if (!indexed_.is_call("mapKeys") || leaf.kind != ExprKind::call || !leaf.deterministic ||
            leaf.type->id != TypeId::UInt8)
            return std::nullopt;
        const std::vector<NameAndType> columns = required_columns(leaf);
        std::vector<const Expr*> lookups;
        collect_element_lookups(leaf, lookups);
        if (columns.size() != 1 || lookups.size() != 1 || lookups[0]->arguments[0]->name != columns[0].name ||
            !holds_side("mapKeys", *lookups[0]->arguments[0]))
            return std::nullopt;
        const std::optional<std::string> key = constant_text(lookups[0]->arguments[1]);
        Column empty_map(columns[0].type);
        empty_map.append_defaults(1);
        Block block{.rows = 1};
        block.add(columns[0].name, std::move(empty_map));
        if (!key || true_rows(*evaluate(leaf, block))[0] != 0)
            return std::nullopt;
        return one_search(Mode::all_tokens, whole_tokens(*key));
    }

    [[nodiscard]] TextSearches membership(const ExprPtr& subject, const ExprPtr& list) const {
        const std::vector<ExprPtr> elements = subject->is_call("tuple") ? subject->arguments : std::vector{subject};
        const auto is_indexed = [&](const ExprPtr& element) {
            return element->name == indexed_.name || is_indexed_map_value(*element);
        };
        if (subject->kind == ExprKind::opaque || std::ranges::count_if(elements, is_indexed) != 1)
            return std::nullopt;
        std::vector<TypePtr> types;
        for (const ExprPtr& element : elements)
            types.push_back(bare_type(element->type));
        const size_t position = std::ranges::find_if(elements, is_indexed) - elements.begin();
        if (!types[position]->is_string())
            return std::nullopt;
        const Column members =
            set_members(*list->value, types.size() > 1 ? tuple_type(types) : types[0], scope_.context);
        const Column& column = types.size() > 1 ? members.children[position] : members;
        Texts texts;
        for (size_t row = 0; row < column.size(); ++row)
            texts.emplace_back(column.bytes_at(row));
        return any_text(texts, false);
    }

    [[nodiscard]] TextSearches map_search(const std::string& function, const std::string& text) const {
        const std::string test = indexed_.is_call("mapKeys") ? "mapContainsKey" : "mapContainsValue";
        const bool tests_key = function == "has" || function == "mapContains";
        if (function == test || (tests_key && indexed_.is_call("mapKeys")))
            return one_search(Mode::all_tokens, whole_tokens(text));
        return function == test + "Like" ? like_search(text) : std::nullopt;
    }

    /// `%word%` is answered by a scan of the dictionary.
    [[nodiscard]] TextSearches dictionary_scan(Mode mode, std::string_view pattern) const {
        if (tokenizer_.kind() != Tokenizer::Kind::words && tokenizer_.kind() != Tokenizer::Kind::whole)
            return std::nullopt;
        const std::string text = analyzer_.preprocess(pattern);
        const size_t begin = text.find_first_not_of('%');
        if (begin == 0 || begin == text.npos || !text.ends_with('%'))
            return std::nullopt;
        const std::string word = text.substr(begin, text.find_last_not_of('%') + 1 - begin);
        const auto is_plain = [](char byte) { return is_word_byte(byte) && static_cast<uint8_t>(byte) < 0x80; };
        return word.size() >= min_scanned_substring && std::ranges::all_of(word, is_plain) ? one_search(mode, {word})
                                                                                           : std::nullopt;
    }

    [[nodiscard]] TextSearches token_search(const std::string& function, const std::string& text) const {
        if (tokenizer_.kind() != Tokenizer::Kind::words)
            return std::nullopt;
        if (function == "hasToken" ? !std::ranges::all_of(text, is_word_byte) : has_processor())
            return std::nullopt;
        Texts tokens = whole_tokens(text);
        if (tokens.empty() && !text.empty() && std::ranges::none_of(text, is_word_byte))
            return std::nullopt;
        return some_search(Mode::all_tokens, std::move(tokens));
    }

    [[nodiscard]] TextSearches text_search(const std::string& function, const std::string& text) const {
        if (function == "has" || (function == "equals" && !text.empty()))
            return one_search(Mode::all_tokens, whole_tokens(text));
        if (function == "hasToken" || function == "hasTokenOrNull")
            return token_search(function, text);
        if (function == "hasAnyTokens" || function == "hasAllTokens")
            return some_search(function == "hasAnyTokens" ? Mode::any_token : Mode::all_tokens, whole_tokens(text));
        if (function == "hasPhrase" && tokenizer_.kind() != Tokenizer::Kind::whole &&
            tokenizer_.kind() != Tokenizer::Kind::sparse_grams)
            return some_search(Mode::all_tokens, whole_tokens(text));
        if (function == "like") {
            const TextSearches scan = has_processor() ? std::nullopt : dictionary_scan(Mode::substring, text);
            return scan ? scan : like_search(text);
        }
        if (function == "ilike" && analyzer_.keeps_letters() && !analyzer_.has_postprocessor())
            return dictionary_scan(Mode::substring_any_case, text);
        if (!tokenizer_.searches_substrings())
            return std::nullopt;
        if (function == "startsWith" || function == "endsWith")
            return one_search(Mode::all_tokens,
                              substring_tokens(text, function == "endsWith", function == "startsWith"));
        return function == "match" ? any_regexp({text}) : std::nullopt;
    }

    [[nodiscard]] TextSearches any_regexp(const Texts& regexps) const {
        Texts all;
        for (const std::string& regexp : regexps) {
            const Texts required = regexp_required_texts(regexp);
            if (required.empty())
                return std::nullopt;
            all.insert(all.end(), required.begin(), required.end());
        }
        return any_text(all, true);
    }

    [[nodiscard]] TextSearches list_search(const std::string& function, const Texts& texts) const {
        if (function == "hasAnyTokens" || function == "hasAllTokens")
            return some_search(function == "hasAnyTokens" ? Mode::any_token : Mode::all_tokens,
                               analyzer_.postprocess(texts));
        if (function == "hasAny" || function == "hasAll") {
            const TextSearches each = any_text(texts, false);
            const bool items_are_tokens = tokenizer_.kind() == Tokenizer::Kind::whole && !has_processor();
            if (!each || (function == "hasAny" && !items_are_tokens))
                return each;
            Texts tokens;
            for (const TextSearch& search : *each)
                tokens.insert(tokens.end(), search.tokens.begin(), search.tokens.end());
            return function == "hasAny" ? some_search(Mode::any_token, tokens) : one_search(Mode::all_tokens, tokens);
        }
        if (!tokenizer_.searches_substrings())
            return std::nullopt;
        if (function == "multiSearchAny" || function == "multiSearchAnyUTF8")
            return any_text(texts, true);
        return function == "multiMatchAny" ? any_regexp(texts) : std::nullopt;
    }

    const Expr& indexed_;
    const TextAnalyzer& analyzer_;
    const Tokenizer& tokenizer_;
    const Scope& scope_;
};

} // namespace

bool is_text_search(const Expr& call) {
    const std::string function = plain_name(call.function);
    return (function == "hasAnyTokens" || function == "hasAllTokens" || function == "hasPhrase") &&
           call.arguments.size() == 2 && call.arguments[0]->kind != ExprKind::opaque && is_constant(call.arguments[1]);
}

TextSearches text_searches(const Expr& leaf, const ExprPtr& indexed, const TextAnalyzer& analyzer, const Scope& scope) {
    return TextSearchMaker(indexed, analyzer, scope).of_leaf(leaf);
}

} // namespace parts
