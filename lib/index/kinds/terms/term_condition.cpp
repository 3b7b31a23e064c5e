#include "formats/base/hash.h"
#include "lib/expr/cast.h"
#include "lib/index/kinds/terms/term_filter.h"
#include "lib/index/patterns.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<FilterProbe> term_probes(size_t column, const std::vector<std::string>& terms) {
    std::vector<FilterProbe> probes;
    probes.reserve(terms.size());
    for (const std::string& term : terms)
        probes.push_back({column, {city_hash64(term)}});
    return probes;
}

class TermCondition final : public LookupCondition {
public:
    TermCondition(TermFilter shape, const Filter& filter, const SkipIndexDefinition& index)
        : LookupCondition(filter, index), shape_(std::move(shape)) {}

private:
    [[nodiscard]] uint64_t read_filter_bytes(ByteReader& /*in*/) const override { return shape_.bytes; }
    [[nodiscard]] bool may_contain(std::string_view filter, uint64_t hash) const override {
        return shape_.may_contain(filter.data(), hash);
    }

    [[nodiscard]] ProbeAlternatives probes(size_t column, const Column& values) const override {
        ProbeAlternatives alternatives;
        for (size_t row = 0; row < values.size(); ++row)
            alternatives.push_back(substring_probes(column, values.bytes_at(row), false, false));
        return alternatives;
    }

    /// A filter that holds the keys is never asked for values.
    [[nodiscard]] ExprPtr searched_side(std::string_view function, const ExprPtr& map) const override {
        const bool has_keys = position_of(call_expr("mapKeys", {map}, scope())).has_value();
        return has_keys && function.starts_with("mapContainsValue") ? nullptr
                                                                    : LookupCondition::searched_side(function, map);
    }

    [[nodiscard]] Lookups call(const std::string& function, const ExprPtr& subject,
                               const ExprPtr& constant) const override {
        if (function == "hasTokenCaseInsensitive")
            return call("hasToken", call_expr("lower", {subject}, scope()), call_expr("lower", {constant}, scope()));
        if (function == "in" && subject->is_call("tuple")) {
            const auto is_text = [](const ExprPtr& element) { return bare_type(element->type)->is_string(); };
            return subject->arguments.size() > 1 && std::ranges::all_of(subject->arguments, is_text)
                       ? joined_by_position(element_probes(subject, constant))
                       : std::nullopt;
        }
        if (function.starts_with("mapContains") && function.ends_with("Like"))
            return text_search("like", searched_side(function, subject), constant);
        if (Lookups common = LookupCondition::call(function, subject, constant))
            return common;
        if (!is_map_lookup(subject))
            return text_search(function, subject, constant);
        // With the keys in the filter, ClickHouse searches them for the key, as the function would search a value.
        const ExprPtr keys = call_expr("mapKeys", {subject->arguments[0]}, scope());
        if (position_of(keys))
            return text_search(function, keys, subject->arguments[1]);
        return text_search(function, call_expr("mapValues", {subject->arguments[0]}, scope()), constant);
    }

    [[nodiscard]] std::vector<FilterProbe> substring_probes(size_t column, std::string_view text, bool open_left,
                                                            bool open_right) const {
        return term_probes(column, shape_.tokenizer->substring_tokens(text, open_left, open_right));
    }

    [[nodiscard]] ProbeAlternatives any_substring(size_t column, const std::vector<std::string>& texts) const {
        ProbeAlternatives alternatives;
        for (const std::string& text : texts)
            alternatives.push_back(substring_probes(column, text, true, true));
        return alternatives;
    }

    [[nodiscard]] Lookups text_search(std::string_view function, const ExprPtr& subject,
                                      const ExprPtr& constant) const {
        const auto column = position_of(subject);
        if (!column)
            return std::nullopt;
        if (function == "multiSearchAny") {
            const Column needles = set_members(*constant->value, simple_type(TypeId::String), scope().context);
            std::vector<std::string> texts;
            for (size_t row = 0; row < needles.size(); ++row)
                texts.emplace_back(needles.bytes_at(row));
            return any_substring(*column, texts);
        }
        const std::string text = constant_text(constant).value_or("");
        if (function == "match") {
            const std::vector<std::string> required = regexp_required_texts(text);
            return required.empty() ? Lookups() : any_substring(*column, required);
        }
        if (function == "like")
            return ProbeAlternatives{term_probes(*column, shape_.tokenizer->pattern_tokens(text))};
        if (function == "hasToken" || function == "hasTokenOrNull" || function == "startsWith" ||
            function == "endsWith")
            return ProbeAlternatives{substring_probes(*column, text, function == "endsWith", function == "startsWith")};
        return std::nullopt;
    }

    TermFilter shape_;
};

} // namespace

std::unique_ptr<LookupCondition> make_term_condition(const TermFilter& shape, const Filter& filter,
                                                     const SkipIndexDefinition& index) {
    return std::make_unique<TermCondition>(shape, filter, index);
}

} // namespace parts
