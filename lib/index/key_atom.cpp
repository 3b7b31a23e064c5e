#include "lib/index/key_atom.h"

#include "formats/base/error.h"
#include "lib/expr/cast.h"
#include "lib/expr/operand.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/patterns.h"

#include <algorithm>
#include <cmath>

// Agrees with KeyCondition::extractAtomFromTree and KeyCondition::tryPrepareSetIndex.

namespace parts {
namespace {

bool is_plain_integer(const Type& type) {
    return (type.is_integer() && type.width <= sizeof(uint64_t)) || type.is_enum();
}

TypePtr as_number(const TypePtr& type) {
    return type->is_enum() ? simple_type(type->id == TypeId::Enum8 ? TypeId::Int8 : TypeId::Int16) : type;
}

bool compares_as_integer(const Type& type) {
    return is_plain_integer(type) || type.id == TypeId::DateTime;
}

/// A partition key spells % as moduloLegacy. ClickHouse matches a query's % to it only in =, != and IN.
bool is_same_key_expression(const Expr& key, const Expr& expr) {
    if (key.name == expr.name)
        return true;
    const bool same_function =
        key.function == expr.function || (key.function == "moduloLegacy" && expr.function == "modulo");
    return key.kind == ExprKind::call && same_function &&
           std::ranges::equal(key.arguments, expr.arguments,
                              [](const ExprPtr& a, const ExprPtr& b) { return is_same_key_expression(*a, *b); });
}

bool has_modulo(const ExprPtr& key) {
    return find_node(key, [](const Expr& node) { return node.function.starts_with("modulo"); }) != nullptr;
}

/// ClickHouse follows a date into a DateTime only where a comparison implies the cast.
bool spells_date_as_time(const Expr& call) {
    return call.function == "toDateTime" && is_date(*bare_type(call.arguments[0]->type));
}

/// The type in which a key is compared with a constant; null if the index cannot compare them.
TypePtr comparison_type(const TypePtr& key, const TypePtr& constant) {
    if (constant->is_string() || key->name == constant->name ||
        (key->id == TypeId::DateTime64 && constant->is_integer()) ||
        (compares_as_integer(*key) && compares_as_integer(*constant) && !key->is_enum()))
        return key;
    if (is_plain_integer(*key) && constant->id == TypeId::DateTime64)
        return constant;
    const TypePtr common = common_type({as_number(key), constant});
    if (key->id != TypeId::Decimal)
        return common;
    // No cast of a Decimal to another width or scale counts as monotonic.
    return common && common->width == key->width && common->scale == key->scale ? key : nullptr;
}

/// A key column that is a function of the query's expression.
struct DerivedKey {
    size_t column = 0;
    ExprPtr formula; ///< Over a column that is named as the expression.
    bool monotonic = true, increasing = true, injective = true;
};

class AtomBuilder {
public:
    AtomBuilder(std::span<const ExprPtr> key, KeyUse use, const ExprContext& context)
        : key_(key), use_(use), context_(context) {}

    [[nodiscard]] KeyAtom build(const ExprPtr& leaf) const {
        if (leaf->kind == ExprKind::opaque)
            return {};
        const std::string& function = leaf->function;
        const std::vector<ExprPtr>& arguments = leaf->arguments;
        if (const auto comparison = as_comparison(*leaf))
            return comparison_atom(*comparison);
        if (function == "isNotDistinctFrom" && variable_argument(*leaf))
            return not_distinct_atom(*leaf);
        if ((function == "in" || function == "notIn") && is_constant(arguments[1]))
            return set_atom(arguments[0], *arguments[1]->value, function == "notIn");
        if (function == "isNull" || function == "isNotNull")
            return position_in(key_, *arguments[0])
                       ? range_atom(arguments[0], KeyRange::whole(false), function == "isNull")
                       : KeyAtom{};
        if ((function == "empty" || function == "notEmpty") && bare_type(arguments[0]->type)->id == TypeId::String)
            return range_atom(arguments[0], KeyRange::point(KeyValue::of_text("")), function == "notEmpty");
        if (arguments.size() == 2 && bare_type(arguments[0]->type)->is_string())
            if (const auto pattern = constant_text(arguments[1]))
                return pattern_atom(function, arguments[0], *pattern);
        if (bare_type(leaf->type)->is_number() && find_operand(leaf))
            return comparison_atom({"notEquals", leaf, truth_constant(false)});
        return {};
    }

private:
    [[nodiscard]] bool may_follow(const Expr& call, bool in_set = false) const {
        if (replaces_null(call))
            return !is_constant(call.arguments.front());
        // A set asks for monotonicity even of a function over single values.
        if (use_ == KeyUse::points && !in_set)
            return call.deterministic;
        return has_monotonicity(call) && !spells_date_as_time(call);
    }

    [[nodiscard]] std::optional<KeyOperand> find_operand(const ExprPtr& expr, bool in_set = false) const {
        for (size_t column = 0; column < key_.size(); ++column)
            if (key_[column]->name == expr->name && !(use_ == KeyUse::points ? has_modulo(expr) : holds_interval(expr)))
                return KeyOperand{column};
        const ExprPtr inner = variable_argument(*expr);
        if (!inner || expr->arguments.size() > 2 || !may_follow(*expr, in_set))
            return std::nullopt;
        auto operand = find_operand(inner, in_set);
        if (operand)
            operand->functions.push_back(expr);
        return operand;
    }

    [[nodiscard]] std::optional<DerivedKey> derived_key(size_t column, const ExprPtr& expr) const {
        if (use_ == KeyUse::points && is_same_key_expression(*key_[column], *expr))
            return DerivedKey{column, column_expr(expr->name, expr->type), false};
        DerivedKey derived{column, over_inputs(key_[column], {&expr, 1})};
        if (!derived.formula || derived.formula->kind != ExprKind::call || !derived.formula->deterministic)
            return std::nullopt;
        for (ExprPtr step = derived.formula; step && step->kind == ExprKind::call; step = variable_argument(*step)) {
            const bool single = variable_argument(*step) != nullptr;
            const Monotonicity shape =
                single && !spells_date_as_time(*step) ? known_monotonicity(*step) : Monotonicity{};
            derived.monotonic &= shape.always || step->function == "assumeNotNull";
            derived.increasing = derived.increasing == shape.increasing;
            derived.injective &= single && is_injective(*step);
        }
        return derived;
    }

    [[nodiscard]] std::optional<DerivedKey> find_derived_key(const ExprPtr& expr, bool monotonic) const {
        for (size_t column = 0; column < key_.size(); ++column)
            if (auto derived = derived_key(column, expr); derived && (derived->monotonic || !monotonic))
                return derived;
        return std::nullopt;
    }

    /// Null where the key's function fails on a value.
    static ColumnPtr key_values_of(const DerivedKey& derived, const ExprPtr& expr, Column values) {
        try {
            return evaluate(*derived.formula, block_of_inputs({&expr, 1}, {std::move(values)}));
        } catch (const Error& error) {
            if (error.kind != ErrorKind::usage)
                throw;
            return nullptr;
        }
    }

    [[nodiscard]] KeyAtom range_atom(const ExprPtr& subject, KeyRange range, bool negated) const {
        const auto operand = find_operand(subject);
        return operand ? KeyAtom{KeyAtom::Kind::range, negated, false, {*operand}, std::move(range)} : KeyAtom{};
    }

    static KeyAtom compared(KeyOperand operand, std::string_view function, const KeyValue& value) {
        return {KeyAtom::Kind::range,
                function == "notEquals",
                false,
                {std::move(operand)},
                KeyRange::of_comparison(function, value)};
    }

    [[nodiscard]] KeyAtom not_distinct_atom(const Expr& leaf) const {
        const ExprPtr subject = variable_argument(leaf);
        const ExprPtr& constant = leaf.arguments[leaf.arguments[0] == subject ? 1 : 0];
        if (is_null_constant(constant))
            return range_atom(subject, KeyRange::whole(false), true);
        return comparison_atom({"equals", subject, constant});
    }

    [[nodiscard]] KeyAtom comparison_atom(const Comparison& test) const {
        if (is_null_constant(test.constant))
            return {KeyAtom::Kind::never};
        auto operand = find_operand(test.subject);
        if (!operand)
            return derived_comparison_atom(test);
        const TypePtr type = bare_type(test.subject->type);
        const TypePtr constant_type = bare_type(test.constant->type);
        if (is_plain_integer(*type) && constant_type->is_float())
            return fraction_atom(*operand, test.function, constant_number(test.constant).value_or(0));
        if (std::isnan(constant_number(test.constant).value_or(0)) && test.function != "equals")
            return {};
        const TypePtr common = comparison_type(type, constant_type);
        if (!common)
            return {};
        const auto differs = [&](const TypePtr& other) {
            return common->id != other->id || common->scale != other->scale;
        };
        if (differs(type)) {
            // Only among times and ticks does a Nullable key not matter.
            const bool is_scaled =
                common->id == TypeId::DateTime64 && constant_type->id == common->id && !is_date(*type);
            const ExprPtr cast = cast_expr(column_expr("key", is_scaled ? type : test.subject->type), common, context_);
            if (!may_follow(*cast))
                return {};
            operand->functions.push_back(cast);
        }
        const auto value = comparable_constant(test.constant, common, context_);
        if (!value)
            return {};
        // With both sides cast, ClickHouse no longer trusts the comparison to be exact.
        if (!differs(type) || !differs(constant_type))
            return compared(*operand, test.function, *value);
        const bool strict = test.function == "less" || test.function == "greater";
        KeyAtom atom = compared(*operand, strict ? test.function + "OrEquals" : test.function, *value);
        atom.relaxed = true;
        return atom;
    }

    /// An integer key against a float: the bound moves inwards to a whole number.
    static KeyAtom fraction_atom(KeyOperand operand, std::string function, double bound) {
        constexpr double beyond_any_key = 1e30;
        const bool is_order = function != "equals" && function != "notEquals";
        if (std::isnan(bound) || (!is_order && bound != std::floor(bound)))
            return function == "notEquals" ? KeyAtom{} : KeyAtom{KeyAtom::Kind::never};
        if (bound != std::floor(bound)) {
            const bool upper = function.starts_with("less");
            bound = upper ? std::floor(bound) : std::ceil(bound);
            function = upper ? "lessOrEquals" : "greaterOrEquals";
        }
        const auto whole = static_cast<KeyValue::Integer>(std::clamp(bound, -beyond_any_key, beyond_any_key));
        return compared(std::move(operand), function, KeyValue::of_integer(whole));
    }

    /// `c < v` implies `f(c) <= f(v)` for a monotonic f, and `c = v` implies `f(c) = f(v)` for any f.
    [[nodiscard]] KeyAtom derived_comparison_atom(const Comparison& test) const {
        const bool is_order = test.function != "equals" && test.function != "notEquals";
        auto derived = test.function == "notEquals" ? std::nullopt : find_derived_key(test.subject, true);
        const bool by_monotonicity = derived.has_value();
        if (!derived && !is_order)
            derived = find_derived_key(test.subject, false);
        if (!derived)
            return {};
        Buffer<uint8_t> fits;
        const TypePtr type = without_low_cardinality(test.subject->type);
        Column value = cast_exactly(*test.constant->value, type, context_, fits);
        const bool truncates = test.constant->type->id == TypeId::DateTime64 && bare_type(type)->id == TypeId::DateTime;
        if (truncates)
            value = cast_column(*test.constant->value, type, context_);
        const ColumnPtr mapped =
            fits[0] != 0 || truncates ? key_values_of(*derived, test.subject, std::move(value)) : nullptr;
        if (!mapped)
            return {};
        std::string function = test.function;
        if (is_order)
            function = function.starts_with("less") == derived->increasing ? "lessOrEquals" : "greaterOrEquals";
        KeyAtom atom = compared({derived->column}, function, KeyValue::of(mapped));
        atom.relaxed = by_monotonicity || !derived->injective;
        atom.maps_constant = !by_monotonicity;
        return atom;
    }

    [[nodiscard]] KeyAtom prefix_atom(const ExprPtr& subject, const std::string& prefix, bool exact,
                                      bool negated) const {
        if (prefix.empty() || (negated && !exact))
            return {};
        const std::string after = text_after_prefix(prefix);
        const KeyValue end = after.empty() ? KeyValue::plus_infinity() : KeyValue::of_text(after);
        KeyAtom atom = range_atom(subject, KeyRange::between(KeyValue::of_text(prefix), true, end, false), negated);
        atom.relaxed = !exact;
        return atom;
    }

    [[nodiscard]] KeyAtom pattern_atom(std::string_view function, const ExprPtr& subject,
                                       const std::string& text) const {
        if (function == "startsWith")
            return prefix_atom(subject, text, true, false);
        if (function == "match")
            return prefix_atom(subject, regexp_prefix(text), false, false);
        if (function != "like" && function != "notLike")
            return {};
        const LikePieces like = split_like_pattern(text);
        if (like.is_literal())
            return range_atom(subject, KeyRange::point(KeyValue::of_text(like.pieces[0])), function == "notLike");
        return prefix_atom(subject, like.pieces[0], like.is_prefix_alone(), function == "notLike");
    }

    [[nodiscard]] KeyAtom set_atom(const ExprPtr& subject, const Column& constant, bool negated) const {
        // A tuple is always taken apart, so it misses a key column that is the same tuple.
        const bool is_tuple = subject->is_call("tuple");
        if (is_tuple && subject->arguments.size() == 1)
            return {};
        const std::vector<ExprPtr> elements = is_tuple ? subject->arguments : std::vector{subject};
        const auto is_usable = [&](const ExprPtr& e) { return find_operand(e, true) || find_derived_key(e, false); };
        if (std::ranges::none_of(elements, is_usable))
            return {};
        std::vector<TypePtr> types;
        for (const ExprPtr& element : elements)
            types.push_back(without_low_cardinality(bare_type(element->type)));
        const Column members = set_members(constant, is_tuple ? tuple_type(types) : types.front(), context_);

        KeyAtom atom{KeyAtom::Kind::set, negated};
        std::vector<std::pair<KeyOperand, ColumnPtr>> matched(key_.size());
        for (size_t i = 0; i < elements.size(); ++i) {
            const Column& values = is_tuple ? members.children[i] : members;
            std::pair<KeyOperand, ColumnPtr> match;
            if (const auto operand = find_operand(elements[i], true)) {
                match = {*operand, std::make_shared<const Column>(values)};
            } else if (const auto derived = find_derived_key(elements[i], false)) {
                Column typed = cast_column(values, without_low_cardinality(elements[i]->type), context_);
                match = {{derived->column}, key_values_of(*derived, elements[i], std::move(typed))};
                atom.relaxed |= !derived->injective;
                atom.maps_constant = true;
            }
            if (match.second && !matched[match.first.column].second)
                matched[match.first.column] = match;
            else
                atom.relaxed = true;
        }
        std::erase_if(matched, [](const auto& match) { return !match.second; });
        if (matched.empty())
            return {};
        atom = with_members(std::move(atom), matched, members.size());
        atom.listed = matched.size() < elements.size() ? members.size() : atom.members.size();
        return atom;
    }

    static KeyAtom with_members(KeyAtom atom, const std::vector<std::pair<KeyOperand, ColumnPtr>>& matched,
                                size_t rows) {
        atom.members.resize(rows);
        for (const auto& [operand, values] : matched) {
            atom.operands.push_back(operand);
            for (size_t row = 0; row < rows; ++row)
                atom.members[row].push_back(KeyValue::of(values, row));
        }
        std::ranges::sort(atom.members, member_less);
        atom.members.erase(std::unique(atom.members.begin(), atom.members.end()), atom.members.end());
        return atom;
    }

    std::span<const ExprPtr> key_;
    KeyUse use_;
    const ExprContext& context_;
};

} // namespace

bool member_less(const std::vector<KeyValue>& a, const std::vector<KeyValue>& b) {
    return std::ranges::lexicographical_compare(a, b, [](const auto& x, const auto& y) { return compare(x, y) < 0; });
}

std::optional<KeyValue> comparable_constant(const ExprPtr& constant, const TypePtr& type, const ExprContext& context) {
    if (compares_as_integer(*type) && compares_as_integer(*bare_type(constant->type)))
        return KeyValue::of(constant->value);
    if (auto text = constant_text(constant); text && type->is_string()) {
        if (type->id == TypeId::FixedString && text->size() < type->width)
            text->resize(type->width);
        return KeyValue::of_text(*text);
    }
    Buffer<uint8_t> fits;
    Column value = cast_exactly(*constant->value, without_low_cardinality(type), context, fits);
    return fits[0] != 0 ? std::optional(KeyValue::of(std::move(value))) : std::nullopt;
}

KeyAtom make_key_atom(const Filter::Leaf& leaf, std::span<const ExprPtr> key, KeyUse use, const ExprContext& context) {
    KeyAtom atom = AtomBuilder(key, use, context).build(leaf.expression);
    atom.negated = atom.negated != leaf.negated;
    return atom;
}

} // namespace parts
