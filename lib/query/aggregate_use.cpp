#include "lib/query/aggregate_use.h"

#include "formats/base/quoting.h"
#include "formats/column/aggregate/names.h"
#include "lib/index/expr_shapes.h"
#include "lib/sql/lexer.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <map>

// Agrees with NormalizeCountVariantsPass, SumIfToCountIfPass, RewriteAggregateFunctionWithIfPass,
// AggregateFunctionsArithmericOperationsPass and FuseFunctionsPass.

namespace parts {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// sum(x * 8) is sum(x) * 8, and min(1 - x) is 1 - max(x).
bool move_constant_out(AggregateUse& use) {
    const Expr& argument = *use.arguments.front();
    const ExprPtr inner = variable_argument(argument);
    const bool scales = argument.function == "multiply" || argument.function == "divide";
    const bool shifts = argument.function == "plus" || argument.function == "minus";
    if (!inner || !is_one_of(use.function, {"sum", "min", "max", "avg"}) ||
        !(scales || (shifts && use.function != "sum")))
        return false;
    const bool constant_first = is_constant(argument.arguments[0]);
    const auto constant = constant_number(argument.arguments[constant_first ? 0 : 1]);
    const bool by_interval =
        shifts && use.function != "avg" && !constant_first && argument.arguments[1]->type->id == TypeId::Interval;
    if ((!constant && !by_interval) || (constant_first && argument.function == "divide"))
        return false;
    const bool reverses = scales ? constant < 0.0 : constant_first && argument.function == "minus";
    if (reverses && (use.function == "min" || use.function == "max"))
        use.function = use.function == "min" ? "max" : "min";
    use.arguments = {inner};
    return true;
}

/// sum(if(p, x, 0)) is sumIf(x, p), and sumIf(1, p) is countIf(p).
void move_condition_out(AggregateUse& use, const Scope& scope, const PlanSettings& settings) {
    const bool has_branches = use.arguments.size() == 1 && use.arguments[0]->is_call("if");
    const std::vector<ExprPtr> branches = has_branches ? use.arguments[0]->arguments : std::vector<ExprPtr>{};
    const bool counts = has_branches && settings.optimize_rewrite_sum_if_to_count_if && use.function == "sum" &&
                        constant_number(branches[1]) && constant_number(branches[2]);
    if (counts ||
        (has_branches && settings.optimize_rewrite_aggregate_function_with_if && !use.function.ends_with("If"))) {
        const auto is_skipped = [&](const ExprPtr& branch) {
            return is_null_constant(branch) ||
                   (use.function == "sum" && constant_number(branch) == 0.0 && !is_nullable(*use.arguments[0]->type));
        };
        // The branch keeps the type of the whole, so one that stood beside NULL becomes Nullable; but not in count.
        const auto typed = [&, type = use.arguments[0]->type](const ExprPtr& branch) {
            return use.function == "count" ? branch : cast_expr(branch, type, scope.context);
        };
        if (is_skipped(branches[2]))
            use = {use.function + "If", use.parameters, {typed(branches[1]), branches[0]}};
        else if (is_skipped(branches[1]))
            use = {use.function + "If", use.parameters, {typed(branches[2]), call_expr("not", {branches[0]}, scope)}};
    }
    if (settings.optimize_rewrite_sum_if_to_count_if && use.function == "sumIf" && use.arguments.size() == 2 &&
        constant_number(use.arguments[0]) && use.arguments[0]->type->is_integer())
        use = {"countIf", {}, {use.arguments[1]}};
}

AggregateUse with_plain_count(AggregateUse use) {
    if (use.arguments.size() != 1 || !use.arguments[0]->type)
        return use;
    const ExprPtr argument = use.arguments[0];
    if ((use.function == "count" && !is_nullable(*argument->type)) ||
        (use.function == "sum" && constant_number(argument) == 1.0 && argument->type->is_integer()))
        return {"count"};
    return use;
}

} // namespace

bool AggregateUse::is_served_by(const AggregateUse& stored) const {
    // The level of a quantile matters only when its state is finalized.
    const bool same_state =
        parameters == stored.parameters || (function.starts_with("quantile") && function != "quantileGK");
    return function == stored.function && same_state &&
           std::ranges::equal(arguments, stored.arguments, {}, &Expr::name, &Expr::name);
}

bool AggregateUse::depends_on_order() const {
    constexpr std::string_view families[] = {
        "any", "approx_top_", "arg", "deltaSum", "estimate", "groupArray", "groupConcat", "groupUniqArray", "topK"};
    if (function.starts_with("sum") && !arguments.empty() && arguments[0]->type)
        return bare_type(arguments[0]->type)->is_float();
    return !function.starts_with("groupArraySorted") && !function.starts_with("groupArrayInsertAt") &&
           std::ranges::any_of(families, [&](std::string_view family) { return function.starts_with(family); });
}

std::string AggregateUse::text() const {
    std::vector<std::string> texts;
    for (const ExprPtr& argument : arguments)
        texts.push_back(readable_text(*argument));
    return function + (parameters.empty() ? "" : '(' + join(parameters) + ')') + '(' + join(texts) + ')';
}

bool is_aggregate_call(const Ast& node) {
    return node.kind == AstKind::function && !node.is_operator && is_aggregate_name(node.text);
}

bool contains_aggregate(const AstPtr& node) {
    if (!node->is_call("over") || node->parameters.empty())
        return is_aggregate_call(*node) || std::ranges::any_of(node->arguments, contains_aggregate);
    return std::ranges::any_of(node->arguments.front()->arguments, contains_aggregate) ||
           std::any_of(node->arguments.begin() + 1, node->arguments.end(), contains_aggregate);
}

AggregateUse aggregate_use(const Ast& call, std::vector<ExprPtr> arguments) {
    std::string name = call.text;
    if (name == "countDistinct")
        name = "uniqExact";
    if (equal_ignoring_case(name, "group_concat") || equal_ignoring_case(name, "string_agg"))
        name = "groupConcat";
    if (name.starts_with("median"))
        name.replace(0, std::string_view("median").size(), "quantile");
    AggregateUse use{canonical_aggregate_name(name).value_or(name), {}, std::move(arguments)};
    for (const AstPtr& parameter : call.parameters)
        use.parameters.push_back(canonical_text(*parameter));
    return use.function == "count" ? with_plain_count(std::move(use)) : use;
}

ExprPtr without_injective_wrappers(ExprPtr key) {
    for (ExprPtr inner = variable_argument(*key); inner && is_injective(*key); inner = variable_argument(*key))
        key = inner;
    return key;
}

std::vector<AggregateUse> rewrite_aggregate(AggregateUse written, const std::vector<ExprPtr>& keys, const Scope& scope,
                                            const PlanSettings& settings) {
    AggregateUse use = with_plain_count(std::move(written));
    move_condition_out(use, scope, settings);
    if (settings.optimize_injective_functions_inside_uniq &&
        is_one_of(use.function, {"uniq", "uniqExact", "uniqHLL12", "uniqCombined", "uniqCombined64", "uniqTheta"}))
        for (ExprPtr& argument : use.arguments)
            argument = without_injective_wrappers(argument);
    if (use.arguments.size() != 1)
        return {use};

    const ExprPtr argument = use.arguments.front();
    const ExprPtr shifted =
        argument->is_call("plus") || argument->is_call("minus") ? variable_argument(*argument) : nullptr;
    const bool moves_constants = settings.optimize_arithmetic_operations_in_aggregate_functions;
    if (moves_constants && use.function == "sum" && shifted && shifted->kind == ExprKind::column &&
        shifted->type->is_number())
        return {{"sum", {}, {shifted}}, {"count"}};
    while (moves_constants && move_constant_out(use)) {
    }
    if (settings.optimize_aggregators_of_group_by_keys && is_one_of(use.function, {"min", "max", "any", "anyLast"}) &&
        position_in(keys, *use.arguments.front()))
        return {};
    return {use};
}

void fuse_quantiles(std::vector<AggregateUse>& uses) {
    const auto can_fuse = [](const AggregateUse& use) {
        return use.function == "quantile" && use.arguments.size() == 1 && use.arguments[0]->type &&
               !is_nullable(*use.arguments[0]->type);
    };
    std::map<std::string, std::map<double, std::string>> levels;
    for (const AggregateUse& use : uses) {
        const std::string level = use.parameters.empty() ? "0.5" : use.parameters.front();
        if (can_fuse(use))
            levels[use.arguments[0]->name].emplace(std::strtod(level.c_str(), nullptr), level);
    }
    for (AggregateUse& use : uses) {
        if (!can_fuse(use) || levels.at(use.arguments[0]->name).size() == 1)
            continue;
        use = {"quantiles", {}, use.arguments};
        for (const auto& level : levels.at(use.arguments[0]->name))
            use.parameters.push_back(level.second);
    }
}

} // namespace parts
