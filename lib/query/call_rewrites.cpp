#include "lib/query/call_rewrites.h"

#include "lib/index/expr_shapes.h"
#include "lib/index/patterns.h"

#include <algorithm>
#include <map>

// Agrees with LikePerfectAffixRewritePass, RegexpFunctionRewritePass and RewriteArrayExistsToHasPass.

namespace parts {
namespace {

/// `if(1, a, b)` as a, unless b widens the type.
ExprPtr decided_branch(const ExprPtr& call) {
    const auto condition = call->is_call("if") ? constant_number(call->arguments[0]) : std::nullopt;
    if (!condition)
        return call;
    const ExprPtr& branch = call->arguments[*condition != 0 ? 1 : 2];
    const bool both_bytes = branch->type->id == TypeId::UInt8 && call->type->id == TypeId::UInt8;
    return both_bytes || branch->type->name == call->type->name ? branch : call;
}

/// ClickHouse works from the top, and does not look again at a branch that has taken the place of its `if`.
ExprPtr with_decided_branches(const ExprPtr& written, const Scope& scope) {
    ExprPtr expr = decided_branch(written);
    if (expr->kind == ExprKind::lambda)
        return expr;
    std::vector<ExprPtr> arguments;
    for (const ExprPtr& argument : expr->arguments)
        arguments.push_back(with_decided_branches(argument, scope));
    return arguments == expr->arguments ? expr : call_expr(expr->function, std::move(arguments), scope);
}

/// `x IS NULL` as a constant where x cannot be NULL, so that x is not read.
ExprPtr decided_null_test(const ExprPtr& call, const Scope& /*scope*/) {
    if (!call->is_call("isNull") && !call->is_call("isNotNull"))
        return call;
    const Type& type = *call->arguments[0]->type;
    const bool holds_null = is_nullable(type) || type.id == TypeId::Variant || type.id == TypeId::Dynamic;
    return holds_null ? call : truth_constant(call->function == "isNotNull");
}

/// Ten patterns for one text become a single multiMatchAny, which no index follows. A cast stands for that here.
ExprPtr merge_like_chains(const ExprPtr& call, const Scope& scope) {
    constexpr size_t shortest_chain = 10;
    if (!call->is_call("or"))
        return call;
    const auto is_link = [](const ExprPtr& operand) {
        return (operand->is_call("like") || operand->is_call("ilike")) && constant_text(operand->arguments[1]);
    };
    const auto finds_substring = [](const ExprPtr& link) {
        const LikePieces like = split_like_pattern(constant_text(link->arguments[1]).value_or(""));
        return like.only_percent && like.pieces.size() == 3 && like.pieces[0].empty() && like.pieces[2].empty();
    };
    std::map<std::string_view, std::vector<ExprPtr>> chains;
    for (const ExprPtr& operand : call->arguments)
        if (is_link(operand))
            chains[operand->arguments[0]->name].push_back(operand);
    // Substrings become a multiSearchAny, which prunes as they do.
    std::erase_if(chains, [&](const auto& chain) {
        return chain.second.size() < shortest_chain || std::ranges::all_of(chain.second, finds_substring);
    });
    if (chains.empty())
        return call;
    std::vector<ExprPtr> operands = call->arguments;
    std::erase_if(operands, [&](const ExprPtr& o) { return is_link(o) && chains.contains(o->arguments[0]->name); });
    const bool keeps_hint = operands.empty();
    const TypePtr truth = is_nullable(*call->type) ? nullable_type(bool_type()) : bool_type();
    for (const auto& chain : chains)
        operands.push_back(cast_expr(call_expr("or", chain.second, scope), truth, scope.context));
    const ExprPtr merged = joined_by("or", std::move(operands), scope);
    return keeps_hint ? call_expr("and", {merged, call_expr("indexHint", {call}, scope)}, scope) : merged;
}

/// A column, or what is read as a subcolumn of one.
bool is_stored(const Expr& expr) {
    const bool is_lookup = expr.is_call("arrayElement") && expr.arguments[0]->type->id == TypeId::Map;
    if (is_lookup || expr.is_call("getSubcolumn"))
        return is_constant(expr.arguments[1]) && expr.arguments[0]->kind == ExprKind::column;
    return expr.kind == ExprKind::column;
}

/// `c LIKE 'a%'` as `startsWith(c, 'a')` and `c LIKE '%a'` as `endsWith(c, 'a')`, for a column c.
ExprPtr like_as_affix_test(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("like") && !call->is_call("notLike"))
        return call;
    const ExprPtr& column = call->arguments[0];
    const Type& type = *bare_type(column->type);
    const LikePieces like = split_like_pattern(constant_text(call->arguments[1]).value_or(""));
    const bool one_text = std::ranges::count(like.pieces, "") + 1 == std::ssize(like.pieces);
    const bool is_prefix = !like.pieces.front().empty();
    const bool is_suffix = !like.pieces.back().empty() && type.id == TypeId::String;
    if (!is_stored(*column) || !type.is_string() || !like.only_percent || like.is_literal() || !one_text ||
        (!is_prefix && !is_suffix))
        return call;
    const ExprPtr affix = text_constant(is_prefix ? like.pieces.front() : like.pieces.back());
    const ExprPtr test = call_expr(is_prefix ? "startsWith" : "endsWith", {column, affix}, scope);
    return call->function == "like" ? test : call_expr("not", {test}, scope);
}

/// An anchored pattern is replaced only once, and `extract` needs no `^.*` or `.*$` around its group.
ExprPtr simplify_regexp(const ExprPtr& call, const Scope& scope) {
    if (!call->is_call("replaceRegexpAll") && !call->is_call("extract"))
        return call;
    const std::string written = constant_text(call->arguments[1]).value_or("");
    std::string_view pattern = written;
    if (call->function == "replaceRegexpAll") {
        const bool anchored = pattern.starts_with('^') || (pattern.ends_with('$') && !pattern.ends_with("\\$"));
        const bool plain = written.find('|') == std::string::npos && written.find("(?") == std::string::npos;
        return anchored && plain ? call_expr("replaceRegexpOne", call->arguments, scope) : call;
    }
    if (pattern.starts_with("^.*("))
        pattern.remove_prefix(3);
    if (pattern.ends_with(").*$"))
        pattern.remove_suffix(3);
    return pattern == written ? call : call_expr("extract", {call->arguments[0], text_constant(pattern)}, scope);
}

} // namespace

ExprPtr as_emptiness_test(const ExprPtr& call, const Scope& scope) {
    const auto test = as_comparison(*call);
    if (!test || (test->function != "equals" && test->function != "notEquals") || !test->subject->type->is_string() ||
        constant_text(test->constant) != "")
        return call;
    return call_expr(test->function == "equals" ? "empty" : "notEmpty", {test->subject}, scope);
}

ExprPtr rewrite_calls(const ExprPtr& expr, const Scope& scope, const std::function<ExprPtr(const ExprPtr&)>& rewrite) {
    if (expr->arguments.empty() || expr->kind == ExprKind::lambda)
        return expr;
    std::vector<ExprPtr> arguments;
    for (const ExprPtr& argument : expr->arguments)
        arguments.push_back(rewrite_calls(argument, scope, rewrite));
    return rewrite(arguments == expr->arguments ? expr : call_expr(expr->function, std::move(arguments), scope));
}

ExprPtr without_hints(const ExprPtr& expr, const Scope& scope) {
    return rewrite_calls(
        expr, scope, [](const ExprPtr& call) { return call->function == "indexHint" ? truth_constant(true) : call; });
}

ExprPtr rewrite_expression(const ExprPtr& expr, const Scope& scope, const PlanSettings& settings) {
    const ExprPtr decided = with_decided_branches(rewritten_by({{decided_null_test}}, expr, scope), scope);
    return rewritten_by({{as_emptiness_test, settings.optimize_empty_string_comparisons},
                         {merge_like_chains, settings.optimize_or_like_chain},
                         {like_as_affix_test, settings.optimize_rewrite_like_perfect_affix},
                         {simplify_regexp, settings.optimize_rewrite_regexp_functions}},
                        decided, scope);
}

ExprPtr rewritten_by(std::initializer_list<RewritePass> passes, ExprPtr expr, const Scope& scope) {
    for (const RewritePass& pass : passes)
        if (pass.enabled)
            expr = rewrite_calls(expr, scope, [&](const ExprPtr& call) { return pass.rewrite(call, scope); });
    return expr;
}

} // namespace parts
