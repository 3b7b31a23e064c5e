#include "lib/expr/cast.h"
#include "lib/index/bloom_filter.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/patterns.h"
#include "lib/index/skip_condition.h"

#include <algorithm>

namespace parts {
namespace {

/// Something to look up in the filter of one of the index's expressions: any of some values' hashes, or a token or
/// n-gram.
struct BloomProbe {
    size_t column = 0;
    std::vector<uint64_t> hashes;
    std::string term;
};

/// A leaf can be true only where all the probes of one alternative are present.
using BloomAlternatives = std::vector<std::vector<BloomProbe>>;
using BloomTest = std::optional<BloomAlternatives>;

BloomAlternatives all_of_alternatives(const BloomAlternatives& alternatives) {
    BloomAlternatives joined(1);
    for (const std::vector<BloomProbe>& probes : alternatives)
        joined[0].insert(joined[0].end(), probes.begin(), probes.end());
    return joined;
}

BloomProbe any_hash_of(size_t column, const BloomAlternatives& alternatives) {
    BloomProbe any{column};
    for (const std::vector<BloomProbe>& probes : alternatives)
        any.hashes.push_back(probes.front().hashes.front());
    return any;
}

bool is_default_constant(const ExprPtr& constant, const TypePtr& type, const ExprContext& context) {
    Column fallback(without_low_cardinality(type));
    fallback.append_defaults(1);
    return comparable_constant(constant, bare_type(type), context) == KeyValue::of(std::move(fallback));
}

/// Turns the leaves of a filter into lookups for one index.
class BloomTestBuilder {
public:
    BloomTestBuilder(const SkipIndexDefinition& index, const Scope& scope) : index_(index), scope_(scope) {}

    [[nodiscard]] BloomTest build(const Expr& leaf) const {
        if (leaf.kind == ExprKind::constant && true_rows(*leaf.value)[0] == 0)
            return BloomAlternatives{};
        if (leaf.kind != ExprKind::call || leaf.arguments.size() != 2 || !variable_argument(leaf))
            return std::nullopt;
        if (const auto test = as_comparison(leaf); test && test->subject->is_call("indexOf"))
            return position_test(*test);
        if (const auto test = as_comparison(leaf))
            return test->function == "equals" ? equality(test->subject, test->constant) : std::nullopt;
        const bool is_mirrored = leaf.function == "hasAny" && is_constant(leaf.arguments[0]);
        const ExprPtr& subject = leaf.arguments[is_mirrored ? 1 : 0];
        const ExprPtr& constant = leaf.arguments[is_mirrored ? 0 : 1];
        if (!is_constant(constant) || is_null_constant(constant))
            return std::nullopt;
        const std::string& function = leaf.function;
        if (function == "in" && is_map_lookup(subject) && !has_terms())
            return map_membership(subject, constant);
        if (function == "hasTokenCaseInsensitive" && has_terms())
            return build(*call_expr(
                "hasToken", {call_expr("lower", {subject}, scope_), call_expr("lower", {constant}, scope_)}, scope_));
        if (function == "in")
            return subject->is_call("tuple") ? tuple_membership(subject, constant) : any_value(subject, constant);
        if (function == "has" || function.starts_with("mapContains"))
            return containment(function, subject, constant);
        if (function == "hasAny" || function == "hasAll") {
            const BloomTest any = every_value(subject, constant);
            return any && function == "hasAll" ? all_of_alternatives(*any) : any;
        }
        if (!is_map_lookup(subject))
            return text_search(function, subject, constant);
        // With the keys in the filter, ClickHouse searches them for the key, as the function would search a value.
        const ExprPtr keys = call_expr("mapKeys", {subject->arguments[0]}, scope_);
        if (position_in(index_.key.expressions, *keys))
            return text_search(function, keys, subject->arguments[1]);
        return text_search(function, call_expr("mapValues", {subject->arguments[0]}, scope_), constant);
    }

private:
    [[nodiscard]] bool has_terms() const { return index_.kind != SkipIndexKind::bloom_filter; }

    [[nodiscard]] TypePtr value_type(size_t column) const {
        const TypePtr type = bare_type(index_.key.expressions[column]->type);
        return type->id == TypeId::Array ? bare_type(type->inner()) : type;
    }

    /// A token that touches an open end of `text` may be part of a longer one, and so cannot be looked up.
    void add_terms(size_t column, std::string_view text, bool open_left, bool open_right,
                   std::vector<BloomProbe>& out) const {
        std::vector<std::string_view> terms;
        split_terms(index_, text, terms);
        for (const std::string_view term : terms) {
            const bool cut = (open_left && term.begin() == text.begin()) || (open_right && term.end() == text.end());
            if (!cut || index_.kind == SkipIndexKind::ngram_bloom)
                out.push_back({.column = column, .term = std::string(term)});
        }
    }

    /// An alternative for each row.
    [[nodiscard]] BloomAlternatives lookups(size_t column, const Column& values) const {
        BloomAlternatives alternatives(values.size());
        Buffer<uint64_t> hashes;
        if (!has_terms())
            bloom_hashes(values, 0, values.size(), hashes);
        for (size_t row = 0; row < values.size(); ++row) {
            if (has_terms())
                add_terms(column, values.bytes_at(row), false, false, alternatives[row]);
            else
                alternatives[row].push_back({column, {hashes[row]}});
        }
        return alternatives;
    }

    /// `constant` is one value, or a list of them.
    [[nodiscard]] BloomTest any_value(const ExprPtr& subject, const ExprPtr& constant) const {
        const auto column = position_in(index_.key.expressions, *subject);
        if (!column)
            return std::nullopt;
        return lookups(*column, set_members(*constant->value, value_type(*column), scope_.context));
    }

    /// The same, but nothing if the index's type cannot hold one of the values: only IN leaves those out.
    [[nodiscard]] BloomTest every_value(const ExprPtr& subject, const ExprPtr& constant) const {
        const BloomTest test = any_value(subject, constant);
        const size_t values = constant->type->id == TypeId::Array ? constant->value->children.front().size() : 1;
        return test && test->size() < values ? std::nullopt : test;
    }

    /// Whether `subject` is `map['key']`, and is not itself indexed.
    [[nodiscard]] bool is_map_lookup(const ExprPtr& subject) const {
        return subject->is_call("arrayElement") && subject->arguments[0]->type->id == TypeId::Map &&
               is_constant(subject->arguments[1]) && !position_in(index_.key.expressions, *subject);
    }

    /// `indexOf(array, item)` compared so that 0 does not pass.
    [[nodiscard]] BloomTest position_test(const Comparison& test) const {
        const std::vector<ExprPtr>& arguments = test.subject->arguments;
        const ExprPtr when_absent = call_expr(test.function, {truth_constant(false), test.constant}, scope_);
        if (has_terms() || !is_constant(arguments[1]) || true_rows(*when_absent->value)[0] != 0)
            return std::nullopt;
        return any_value(arguments[0], arguments[1]);
    }

    [[nodiscard]] BloomTest map_membership(const ExprPtr& lookup, const ExprPtr& list) const {
        const Column members = set_members(*list->value, bare_type(lookup->type), scope_.context);
        for (size_t row = 0; row < members.size(); ++row)
            if (is_default_constant(constant_expr(slice(members, row, row + 1)), lookup->type, scope_.context))
                return std::nullopt;
        const BloomTest by_key = containment("mapContainsKey", lookup->arguments[0], lookup->arguments[1]);
        return by_key ? by_key : containment("mapContainsValue", lookup->arguments[0], list);
    }

    [[nodiscard]] BloomTest equality(const ExprPtr& subject, const ExprPtr& constant) const {
        if (is_null_constant(constant) || bare_type(subject->type)->id == TypeId::Array)
            return std::nullopt;
        if (!is_map_lookup(subject))
            return every_value(subject, constant);
        // A map gives the default for a key that it lacks, which no filter records.
        const ExprPtr& map = subject->arguments[0];
        if (is_default_constant(constant, subject->type, scope_.context))
            return std::nullopt;
        const BloomTest by_key = containment("mapContainsKey", map, subject->arguments[1]);
        return by_key ? by_key : containment("mapContainsValue", map, constant);
    }

    [[nodiscard]] BloomTest containment(std::string_view function, const ExprPtr& subject, const ExprPtr& item) const {
        if (subject->type->id != TypeId::Map)
            return every_value(subject, item);
        const ExprPtr side =
            call_expr(function.starts_with("mapContainsValue") ? "mapValues" : "mapKeys", {subject}, scope_);
        // A filter of terms that holds the keys is never asked for values.
        if (has_terms() && side->function == "mapValues" &&
            position_in(index_.key.expressions, *call_expr("mapKeys", {subject}, scope_)))
            return std::nullopt;
        return function.ends_with("Like") ? text_search("like", side, item) : any_value(side, item);
    }

    [[nodiscard]] BloomTest tuple_membership(const ExprPtr& tuple, const ExprPtr& constant) const {
        BloomTest result;
        std::vector<TypePtr> types;
        for (const ExprPtr& element : tuple->arguments)
            types.push_back(bare_type(element->type));
        if (has_terms() && !std::ranges::all_of(types, &Type::is_string))
            return std::nullopt;
        const Column members = set_members(*constant->value, tuple_type(types), scope_.context);
        for (size_t i = 0; i < types.size(); ++i) {
            const auto column = position_in(index_.key.expressions, *tuple->arguments[i]);
            if (!column)
                continue;
            BloomAlternatives part = lookups(*column, members.children[i]);
            // A filter of values asks only whether each element has any of its own, whatever the tuples they stand in.
            if (!has_terms())
                part = {{any_hash_of(*column, part)}};
            if (!result)
                result.emplace(part.size());
            for (size_t row = 0; row < part.size(); ++row)
                (*result)[row].insert((*result)[row].end(), part[row].begin(), part[row].end());
        }
        return result;
    }

    [[nodiscard]] BloomTest any_substring(size_t column, const std::vector<std::string>& texts) const {
        BloomAlternatives alternatives(texts.size());
        for (size_t i = 0; i < texts.size(); ++i)
            add_terms(column, texts[i], true, true, alternatives[i]);
        return alternatives;
    }

    [[nodiscard]] BloomTest text_search(std::string_view function, const ExprPtr& subject,
                                        const ExprPtr& constant) const {
        const auto position = position_in(index_.key.expressions, *subject);
        if (!position || !has_terms())
            return std::nullopt;
        const size_t column = *position;
        if (function == "multiSearchAny") {
            const Column needles = set_members(*constant->value, simple_type(TypeId::String), scope_.context);
            std::vector<std::string> texts;
            for (size_t row = 0; row < needles.size(); ++row)
                texts.emplace_back(needles.bytes_at(row));
            return any_substring(column, texts);
        }
        const std::string text = constant_text(constant).value_or("");
        BloomAlternatives alternatives(1);
        if (function == "match") {
            const std::vector<std::string> required = regexp_required_texts(text);
            return required.empty() ? std::nullopt : any_substring(column, required);
        }
        if (function == "like") {
            const std::vector<std::string> pieces = split_like_pattern(text).pieces;
            for (size_t i = 0; i < pieces.size(); ++i)
                add_terms(column, pieces[i], i > 0, i + 1 < pieces.size(), alternatives[0]);
        } else if (function == "hasToken" || function == "hasTokenOrNull" || function == "startsWith" ||
                   function == "endsWith") {
            add_terms(column, text, function == "endsWith", function == "startsWith", alternatives[0]);
        } else {
            return std::nullopt;
        }
        return alternatives;
    }

    const SkipIndexDefinition& index_;
    const Scope& scope_;
};

class BloomCondition : public SkipCondition {
public:
    BloomCondition(const Filter& filter, const SkipIndexDefinition& index, std::vector<BloomTest> tests)
        : SkipCondition(filter, index), tests_(std::move(tests)),
          hash_functions_(bloom_shape(index.false_positives).hash_functions) {}

    bool may_match(SkipIndexGranule granule, std::vector<bool>& leaves) const override {
        const auto is_present = [&](const BloomProbe& probe) {
            const std::string& bits = granule.filters[probe.column];
            const auto holds = [&](uint64_t hash) { return bloom_may_contain(bits, hash, hash_functions_); };
            return index().kind == SkipIndexKind::bloom_filter ? std::ranges::any_of(probe.hashes, holds)
                                                               : term_may_be_present(index(), bits, probe.term);
        };
        const auto all_present = [&](const std::vector<BloomProbe>& probes) {
            return std::ranges::all_of(probes, is_present);
        };
        for (size_t leaf = 0; leaf < tests_.size(); ++leaf)
            if (const BloomTest& test = tests_[leaf])
                leaves[leaf] = std::ranges::any_of(*test, all_present);
        return may_hold(leaves);
    }

private:
    std::vector<BloomTest> tests_; ///< For each leaf.
    size_t hash_functions_;
};

} // namespace

std::unique_ptr<SkipCondition> create_bloom_condition(const Filter& filter, const SkipIndexDefinition& index) {
    const BloomTestBuilder builder(index, filter.scope());
    std::vector<BloomTest> tests;
    for (const Filter::Leaf& leaf : filter.leaves())
        tests.push_back(leaf.negated ? std::nullopt : builder.build(*leaf.expression));
    if (std::ranges::none_of(tests, [](const BloomTest& test) { return test.has_value(); }))
        return nullptr;
    return std::make_unique<BloomCondition>(filter, index, std::move(tests));
}

} // namespace parts
