#include "lib/query/filter_rewrites.h"

#include "lib/expr/cast.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/key_atom.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <map>
#include <set>
#include <utility>

// Agrees with LogicalExpressionOptimizerPass, ComparisonTupleEliminationPass, ConvertOrLikeChainPass and
// OptimizeDateOrDateTimeConverterWithPreimagePass.

namespace parts {
namespace {

/// What is left of an AND. A lone test of LowCardinality is cast back to the AND's type, and no index sees through
/// that.
ExprPtr in_place_of(const ExprPtr& conjunction, std::vector<ExprPtr> operands, const Scope& scope) {
    const ExprPtr rest = joined_by("and", std::move(operands), scope);
    return rest->type->id == TypeId::LowCardinality ? cast_expr(rest, conjunction->type, scope.context) : rest;
}

/// Empty unless it is a tuple that is written out or constant.
std::vector<ExprPtr> tuple_members(const ExprPtr& expr) {
    std::vector<ExprPtr> members = expr->is_call("tuple") ? expr->arguments : std::vector<ExprPtr>{};
    if (is_constant(expr) && expr->type->id == TypeId::Tuple)
        std::ranges::transform(expr->value->children, std::back_inserter(members), constant_expr);
    return members;
}

/// `(a, b) = (1, 2)` as `a = 1 AND b = 2`.
ExprPtr split_tuple_comparison(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("equals") && !call->is_call("notEquals"))
        return call;
    const std::vector<ExprPtr> left = tuple_members(call->arguments[0]);
    const std::vector<ExprPtr> right = tuple_members(call->arguments[1]);
    if (left.empty() || left.size() != right.size())
        return call;
    std::vector<ExprPtr> operands;
    for (size_t i = 0; i < left.size(); ++i)
        operands.push_back(split_tuple_comparison(call_expr(call->function, {left[i], right[i]}, scope), scope));
    return joined_by(call->function == "equals" ? "and" : "or", std::move(operands), scope);
}

/// `(k, x) IN (...)` also as a hint on k alone, where x cannot be computed: an index drops such elements anyway.
ExprPtr hint_computable_members(const ExprPtr& call, const Scope& scope) {
    if (call->kind != ExprKind::opaque || call->function != "in" || call->arguments.size() != 2 ||
        call->arguments[0]->function != "tuple" || !is_constant(call->arguments[1]))
        return call;
    const std::vector<ExprPtr>& elements = call->arguments[0]->arguments;
    std::vector<ExprPtr> members = tuple_members(call->arguments[1]);
    if (!members.empty() && members.front()->type->id != TypeId::Tuple)
        members = {call->arguments[1]};
    const auto computable = [&](const std::vector<ExprPtr>& all) {
        std::vector<ExprPtr> kept;
        for (size_t i = 0; all.size() == elements.size() && i < all.size(); ++i)
            if (elements[i]->type)
                kept.push_back(all[i]);
        return kept.empty() ? nullptr : joined_by("tuple", std::move(kept), scope);
    };
    for (ExprPtr& member : members)
        member = computable(tuple_members(member));
    if (members.empty() || std::ranges::count(members, nullptr) != 0)
        return call;
    const ExprPtr test = call_expr("in", {computable(elements), call_expr("array", std::move(members), scope)}, scope);
    return call_expr("and", {call_expr("indexHint", {test}, scope), call}, scope);
}

/// `has([1, 2], x)` as `x IN [1, 2]`.
ExprPtr has_as_membership(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("has") || !is_constant(call->arguments[0]) || call->arguments[0]->type->id != TypeId::Array ||
        bare_type(call->arguments[1]->type) != call->arguments[1]->type)
        return call;
    return call_expr("in", {call->arguments[1], call->arguments[0]}, scope);
}

/// `arrayExists(x -> x = 1, a)` as `has(a, 1)`.
ExprPtr exists_as_has(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("arrayExists") || call->arguments.size() != 2 || call->arguments[0]->kind != ExprKind::lambda)
        return call;
    const Expr& lambda = *call->arguments[0];
    const auto test = as_comparison(*lambda.arguments.front());
    if (!test || test->function != "equals" || test->subject->name != lambda.parameters.front() ||
        !common_type({test->subject->type, test->constant->type}))
        return call;
    return call_expr("has", {call->arguments[1], test->constant}, scope);
}

/// `x AND 0` is 0 and `x OR 1` is 1, so x is not read.
ExprPtr fold_decided_logic(const ExprPtr& call, const Scope& /*scope*/) {
    const bool is_or = call->function == "or";
    const auto decides = [&](const ExprPtr& operand) {
        const auto number = constant_number(operand);
        return number && (*number != 0) == is_or;
    };
    return (is_or || call->function == "and") && std::ranges::any_of(call->arguments, decides) ? truth_constant(is_or)
                                                                                               : call;
}

/// `toYear(c) = 2024` as `c >= '2024-01-01' AND c < '2025-01-01'`, and likewise for toYYYYMM.
ExprPtr as_date_range(const ExprPtr& call, const Scope& scope) {
    const auto test = as_comparison(*call);
    if (!test || (!test->subject->is_call("toYear") && !test->subject->is_call("toYYYYMM")) ||
        test->subject->arguments.size() != 1 || !test->constant->type->is_unsigned_integer())
        return call;
    const ExprPtr& column = test->subject->arguments.front();
    const bool by_month = test->subject->function == "toYYYYMM";
    const auto number = static_cast<int>(std::min(constant_number(test->constant).value_or(0), 1e6));
    const int year = by_month ? number / 100 : number;
    const int month = by_month ? number % 100 : 1;
    const TypeId id = column->type->id;
    const bool is_wrapped = id == TypeId::Nullable || id == TypeId::LowCardinality;
    if (column->kind != ExprKind::column || is_wrapped || year < 1970 || year > 2104 || month < 1 || month > 12)
        return call;
    const auto bound = [&](std::string_view function, int months_on) {
        const int months = year * 12 + month - 1 + months_on;
        const char* time = id == TypeId::Date || id == TypeId::Date32 ? "" : " 00:00:00";
        const std::string start = fmt::format("{}-{:02}-01{}", months / 12, months % 12 + 1, time);
        return call_expr(function, {column, text_constant(start)}, scope);
    };
    const int length = by_month ? 1 : 12;
    const std::string& function = test->function;
    if (function == "equals")
        return call_expr("and", {bound("greaterOrEquals", 0), bound("less", length)}, scope);
    if (function == "notEquals")
        return call_expr("or", {bound("less", 0), bound("greaterOrEquals", length)}, scope);
    const bool from_start = function == "less" || function == "greaterOrEquals";
    return bound(function.starts_with("less") ? "less" : "greaterOrEquals", from_start ? 0 : length);
}

/// Three or more `x = c` under OR as one IN, and as many `x != c` under AND as one NOT IN. For LowCardinality two do.
ExprPtr gather_equalities(const ExprPtr& call, const Scope& scope) {
    const bool is_or = call->function == "or";
    if (!is_or && (!call->is_call("and") || is_nullable(*call->type)))
        return call;
    const auto link_of = [&](const ExprPtr& operand) {
        auto test = as_comparison(*operand);
        const bool links =
            test && test->function == (is_or ? "equals" : "notEquals") && !is_null_constant(test->constant);
        return links ? test : std::nullopt;
    };
    std::map<std::string, std::vector<ExprPtr>> constants;
    std::set<std::string> seen;
    for (const ExprPtr& operand : call->arguments)
        if (const auto test = link_of(operand);
            test && (seen.insert(operand->name).second || test->subject->type->id == TypeId::LowCardinality))
            constants[test->subject->name].push_back(test->constant);
    std::vector<ExprPtr> operands;
    for (const ExprPtr& operand : call->arguments) {
        const auto test = link_of(operand);
        std::vector<ExprPtr>* chain = test ? &constants[test->subject->name] : nullptr;
        const size_t shortest_chain = test && test->subject->type->id == TypeId::LowCardinality ? 2 : 3;
        if (chain == nullptr || (!chain->empty() && chain->size() < shortest_chain)) {
            if (!test || seen.erase(operand->name) != 0)
                operands.push_back(operand);
        } else if (!chain->empty()) {
            const ExprPtr members = call_expr("tuple", std::exchange(*chain, {}), scope);
            operands.push_back(call_expr(is_or ? "in" : "notIn", {test->subject, members}, scope));
        }
    }
    if (operands.size() == call->arguments.size())
        return call;
    return is_or ? joined_by("or", std::move(operands), scope) : in_place_of(call, std::move(operands), scope);
}

/// `(a AND b) OR (a AND c)` as `a AND (b OR c)`.
ExprPtr with_common_conjuncts_first(const ExprPtr& call, const Scope& scope) {
    if (call->function != "or")
        return call;
    std::vector<std::vector<ExprPtr>> branches;
    std::map<std::string_view, size_t> branches_with;
    for (const ExprPtr& branch : operands_of("or", call)) {
        for (const ExprPtr& conjunct : branches.emplace_back(operands_of("and", branch)))
            if (size_t& count = branches_with[conjunct->name]; count + 1 == branches.size())
                ++count;
    }
    const auto is_common = [&](const ExprPtr& conjunct) { return branches_with.at(conjunct->name) == branches.size(); };
    std::vector<ExprPtr> conjuncts;
    std::ranges::copy_if(branches.front(), std::back_inserter(conjuncts), is_common);
    if (conjuncts.empty())
        return call;
    std::vector<ExprPtr> rests;
    for (std::vector<ExprPtr> branch : branches) {
        std::erase_if(branch, is_common);
        if (branch.empty())
            return joined_by("and", std::move(conjuncts), scope);
        rests.push_back(joined_by("and", std::move(branch), scope));
    }
    conjuncts.push_back(joined_by("or", std::move(rests), scope));
    return joined_by("and", std::move(conjuncts), scope);
}

/// ClickHouse looks for common conjuncts only in the condition itself and in the operands of its outermost AND.
ExprPtr extract_common_conjuncts(const ExprPtr& condition, const Scope& scope) {
    if (condition->function != "and")
        return with_common_conjuncts_first(condition, scope);
    std::vector<ExprPtr> operands = condition->arguments;
    for (ExprPtr& operand : operands)
        operand = with_common_conjuncts_first(operand, scope);
    return operands == condition->arguments ? condition : call_expr("and", std::move(operands), scope);
}

/// The comparison that `a <first> b AND b <second> c` implies between a and c; empty if there is none.
std::string_view chained_comparison(std::string_view first, std::string_view second) {
    if (first == "notEquals" || second == "notEquals")
        return {};
    if (first == "equals" || second == "equals")
        return first == "equals" ? second : first;
    if (first.starts_with("less") != second.starts_with("less"))
        return {};
    return first.ends_with("OrEquals") ? second : first;
}

/// A comparison with no constant side.
struct ComparisonLink {
    ExprPtr left;
    std::string_view function;
    ExprPtr right;
};

/// Each one is given from both its sides.
std::vector<ComparisonLink> links_among(const std::vector<ExprPtr>& operands) {
    std::vector<ComparisonLink> links;
    for (const ExprPtr& operand : operands) {
        const std::string_view mirrored = mirrored_comparison(operand->function);
        if (mirrored.empty() || std::ranges::any_of(operand->arguments, is_constant))
            continue;
        links.push_back({operand->arguments[0], operand->function, operand->arguments[1]});
        links.push_back({operand->arguments[1], mirrored, operand->arguments[0]});
    }
    return links;
}

/// `a = b AND b = 5` also says `a = 5`.
ExprPtr add_implied_comparisons(const ExprPtr& call, const Scope& scope) {
    constexpr size_t most_operands = 1000;
    if (!call->is_call("and") || call->arguments.size() > most_operands)
        return call;
    // The bounds of a BETWEEN count too, though they stand in an AND of their own.
    std::vector<ExprPtr> operands = operands_of("and", call);
    const auto written = static_cast<ptrdiff_t>(operands.size());
    const std::vector<ComparisonLink> links = links_among(operands);
    // An added comparison is followed further in its turn.
    for (size_t i = 0; i < operands.size() && operands.size() < most_operands; ++i) {
        const auto known = as_comparison(*operands[i]);
        if (!known)
            continue;
        for (const auto& [left, function, right] : links) {
            const std::string_view implied = chained_comparison(function, known->function);
            if (implied.empty() || right->name != known->subject->name)
                continue;
            const ExprPtr added = call_expr(implied, {left, known->constant}, scope);
            if (!position_in(operands, *added))
                operands.push_back(added);
        }
    }
    operands.erase(operands.begin(), operands.begin() + written);
    operands.insert(operands.begin(), call->arguments.begin(), call->arguments.end());
    return operands.size() == call->arguments.size() ? call : call_expr("and", std::move(operands), scope);
}

/// The values that a comparison allows, with its open ends left open.
std::optional<KeyRange> allowed_values(const Comparison& test, const ExprContext& context) {
    const bool converts_decimal =
        test.subject->type->id == TypeId::Decimal && test.constant->type->id != TypeId::Decimal;
    if (is_null_constant(test.constant) || is_nullable(*test.subject->type) || converts_decimal)
        return std::nullopt;
    const auto value = comparable_constant(test.constant, bare_type(test.subject->type), context);
    if (!value)
        return std::nullopt;
    const bool closed = test.function.ends_with("OrEquals");
    if (test.function.starts_with("less"))
        return KeyRange{.right = *value, .right_closed = closed};
    return test.function.starts_with("greater") ? KeyRange{.left = *value, .left_closed = closed}
                                                : KeyRange::point(*value);
}

/// The least and greatest value of an integer type, where a double can tell them from the number it is compared with.
std::optional<std::pair<double, double>> type_bounds(const Comparison& test) {
    const Type& type = *bare_type(test.subject->type);
    const auto number = constant_number(test.constant);
    if (!number || !type.is_integer() || type.width > sizeof(uint64_t) || type.is_bool)
        return std::nullopt;
    if (std::abs(*number) >= 0x1p53 && type.width == sizeof(uint64_t) && bare_type(test.constant->type)->is_integer())
        return std::nullopt;
    const double values = std::ldexp(1.0, static_cast<int>(8 * type.width));
    const double least = type.is_signed_integer() ? -values / 2 : 0;
    return std::pair(least, least + values - 1);
}

/// The outcome of comparing an integer with a number that its type cannot hold, or can only hold as an extreme.
std::optional<bool> outcome_by_type(const Comparison& test) {
    const auto bounds = type_bounds(test);
    const auto number = constant_number(test.constant);
    if (!bounds || !number)
        return std::nullopt;
    const double least = bounds->first;
    const double greatest = bounds->second;
    if (test.function == "equals" || test.function == "notEquals") {
        const bool possible = *number >= least && *number <= greatest && *number == std::floor(*number);
        return possible ? std::nullopt : std::optional(test.function == "notEquals");
    }
    const auto holds = [&](double value) {
        return value == *number ? test.function.ends_with("OrEquals")
                                : (value < *number) == test.function.starts_with("less");
    };
    return holds(least) == holds(greatest) ? std::optional(holds(least)) : std::nullopt;
}

/// `x > 2.5` as `x >= 3` for an integer x, which ClickHouse writes only in an AND.
ExprPtr round_fractions(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("and") || is_nullable(*call->type))
        return call;
    std::vector<ExprPtr> operands = call->arguments;
    for (ExprPtr& operand : operands) {
        const auto test = as_comparison(*operand);
        const auto number = test ? constant_number(test->constant) : std::nullopt;
        if (!number || *number == std::floor(*number) || std::isnan(*number) || test->function == "equals" ||
            test->function == "notEquals" || !bare_type(test->subject->type)->is_integer())
            continue;
        const bool upper = test->function.starts_with("less");
        const ExprPtr whole = call_expr(upper ? "floor" : "ceil", {test->constant}, scope);
        operand = call_expr(upper ? "lessOrEquals" : "greaterOrEquals", {test->subject, whole}, scope);
    }
    return operands == call->arguments ? call : call_expr("and", std::move(operands), scope);
}

/// `x <= 0` as `x = 0` for an unsigned x, and likewise at the type's other end. This too happens only in an AND.
ExprPtr pin_extremes(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("and") || is_nullable(*call->type))
        return call;
    std::vector<ExprPtr> operands = call->arguments;
    for (ExprPtr& operand : operands) {
        const auto test = as_comparison(*operand);
        const auto bounds = test && test->function.ends_with("OrEquals") ? type_bounds(*test) : std::nullopt;
        if (bounds &&
            constant_number(test->constant) == (test->function == "lessOrEquals" ? bounds->first : bounds->second))
            operand = call_expr("equals", {test->subject, test->constant}, scope);
    }
    return operands == call->arguments ? call : call_expr("and", std::move(operands), scope);
}

/// Scaling a number to a Decimal can overflow, and ClickHouse keeps an AND that could fail so.
bool may_overflow(const ExprPtr& operand) {
    const auto test = as_comparison(*operand);
    return test && bare_type(test->subject->type)->id == TypeId::Decimal &&
           !bare_type(test->constant->type)->is_string();
}

/// In one AND, contradictory comparisons of an expression make it false, and the weaker of two is dropped.
ExprPtr prune_comparisons(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("and") || is_nullable(*call->type))
        return call;
    struct Bound {
        size_t operand;
        KeyRange range;
        bool excluded;
    };
    std::map<std::string, std::vector<Bound>> bounds;
    std::vector<ExprPtr> operands = call->arguments;
    const ExprPtr contradiction = std::ranges::any_of(operands, may_overflow) ? call : truth_constant(false);
    for (size_t i = 0; i < operands.size(); ++i) {
        const auto test = as_comparison(*operands[i]);
        if (const auto outcome = test ? outcome_by_type(*test) : std::nullopt) {
            if (!*outcome)
                return contradiction;
            operands[i] = nullptr;
            continue;
        }
        const auto range = test ? allowed_values(*test, scope.context) : std::nullopt;
        if (!range)
            continue;
        const Bound added{i, *range, test->function == "notEquals"};
        std::vector<Bound>& kept = bounds[test->subject->name];
        const auto contradicts = [&](const Bound& old) {
            if (old.excluded != added.excluded)
                return old.range.contains(added.range) && added.range.contains(old.range);
            return !old.excluded && !old.range.meets(added.range);
        };
        const auto implies = [](const Bound& strong, const Bound& weak) {
            return !strong.excluded &&
                   (weak.excluded ? !strong.range.meets(weak.range) : weak.range.contains(strong.range));
        };
        if (std::ranges::any_of(kept, contradicts))
            return contradiction;
        if (std::ranges::any_of(kept, [&](const Bound& old) { return implies(old, added); })) {
            operands[i] = nullptr;
            continue;
        }
        for (const Bound& old : kept)
            if (implies(added, old))
                operands[old.operand] = nullptr;
        std::erase_if(kept, [&](const Bound& old) { return !operands[old.operand]; });
        kept.push_back(added);
    }
    if (std::erase(operands, nullptr) == 0)
        return call;
    return operands.empty() ? truth_constant(true) : in_place_of(call, std::move(operands), scope);
}

ExprPtr rewrite_logic(const ExprPtr& expr, const Scope& scope, const PlanSettings& settings) {
    return rewritten_by({{exists_as_has, settings.optimize_rewrite_array_exists_to_has},
                         {has_as_membership},
                         {split_tuple_comparison},
                         {as_emptiness_test, settings.optimize_empty_string_comparisons},
                         {as_date_range, settings.optimize_time_filter_with_preimage},
                         {add_implied_comparisons, settings.optimize_and_compare_chain},
                         {round_fractions, settings.optimize_redundant_comparisons},
                         {pin_extremes, settings.optimize_redundant_comparisons},
                         {prune_comparisons, settings.optimize_redundant_comparisons},
                         {gather_equalities},
                         {fold_decided_logic}},
                        expr, scope);
}

} // namespace

ExprPtr rewrite_value(const ExprPtr& expr, const Scope& scope, const PlanSettings& settings) {
    return rewritten_by({{as_date_range, settings.optimize_time_filter_with_preimage}}, expr, scope);
}

ExprPtr rewrite_condition(const ExprPtr& condition, const Scope& scope, const PlanSettings& settings) {
    ExprPtr result = rewrite_logic(condition, scope, settings);
    if (result->kind == ExprKind::opaque) {
        std::vector<ExprPtr> conjuncts = operands_of("and", result);
        for (ExprPtr& conjunct : conjuncts)
            conjunct = hint_computable_members(conjunct, scope);
        result = joined_by("and", std::move(conjuncts), scope);
    }
    if (!settings.optimize_extract_common_expressions)
        return result;
    return rewritten_by({{fold_decided_logic}}, extract_common_conjuncts(result, scope), scope);
}

} // namespace parts
