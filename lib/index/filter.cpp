#include "lib/index/filter.h"

#include <algorithm>

namespace parts {
namespace {

bool yields_truth_value(const Expr& expr) {
    return expr.function == "and" || expr.function == "or" || expr.function == "not" || expr.function == "startsWith" ||
           !opposite_function(expr.function).empty();
}

/// `ifNull(p, 0)`, `p IS TRUE` or `p != 0`, where ClickHouse sees that they pass the same rows as the condition p.
bool is_truth_test(const Expr& expr) {
    if (expr.arguments.size() != 2 || expr.arguments.front()->kind != ExprKind::call)
        return false;
    const Expr& condition = *expr.arguments.front();
    const auto other = constant_number(expr.arguments.back());
    if (replaces_null(expr))
        return other == 0.0;
    return (yields_truth_value(condition) || condition.function == "has" || condition.function == "match") &&
           ((expr.is_call("isNotDistinctFrom") && other == 1.0) || (expr.is_call("notEquals") && other == 0.0));
}

/// Indexes see through it, and fold the constants that it hid.
ExprPtr without_materialize(const ExprPtr& expr, const Scope& scope) {
    if (expr->kind != ExprKind::call)
        return expr;
    std::vector<ExprPtr> arguments;
    for (const ExprPtr& argument : expr->arguments)
        arguments.push_back(without_materialize(argument, scope));
    if (expr->function == "materialize")
        return arguments.front();
    return arguments == expr->arguments ? expr : call_expr(expr->function, std::move(arguments), scope);
}

} // namespace

std::string_view opposite_function(std::string_view function) {
    constexpr std::pair<std::string_view, std::string_view> opposites[] = {
        {"equals", "notEquals"}, {"less", "greaterOrEquals"}, {"greater", "lessOrEquals"}, {"in", "notIn"},
        {"isNull", "isNotNull"}, {"like", "notLike"},         {"ilike", "notILike"},       {"empty", "notEmpty"},
    };
    for (const auto& [one, other] : opposites)
        if (function == one || function == other)
            return function == one ? other : one;
    return {};
}

Filter::Filter(const std::vector<ExprPtr>& conjuncts, Scope scope, std::shared_ptr<InexactCauses> inexact)
    : scope_(std::move(scope)), inexact_(std::move(inexact)) {
    for (const ExprPtr& conjunct : conjuncts)
        root_.children.push_back(add(without_materialize(conjunct, scope_), false));
}

Filter::Node Filter::add(const ExprPtr& condition, bool negated) {
    const std::string& function = condition->function;
    if (function == "not")
        return add(condition->arguments.front(), !negated);
    if (const auto test = as_comparison(*condition);
        test && (function == "equals" || function == "notEquals") && yields_truth_value(*test->subject) &&
        (!is_nullable(*test->constant->type) || is_nullable(*test->subject->type)))
        if (const auto truth = constant_number(test->constant); truth == 0.0 || (truth == 1.0 && function == "equals"))
            return add(test->subject, negated != ((truth == 0.0) == (function == "equals")));

    if (!negated && is_truth_test(*condition))
        return add(condition->arguments.front(), false);
    if (const auto test = as_comparison(*condition); test && !negated && test->function != "notEquals" &&
                                                     replaces_null(*test->subject) &&
                                                     test->subject->arguments.size() > 1)
        return add_null_fallbacks(*test);

    Node node;
    if (is_constant(condition)) {
        // An empty AND is true, and an empty OR is false.
        const bool holds = !is_null_constant(condition) && (true_rows(*condition->value)[0] != 0) != negated;
        node.kind = holds ? Node::Kind::all : Node::Kind::any;
        node.is_negated_constant = negated;
        return node;
    }
    if (function != "and" && function != "or" && function != "indexHint")
        return add_leaf(condition, negated);
    node.kind = (function == "or") != negated ? Node::Kind::any : Node::Kind::all;
    has_disjunction_ |= node.kind == Node::Kind::any;
    const size_t first_leaf = leaves_.size();
    for (const ExprPtr& operand : condition->arguments)
        node.children.push_back(add(operand, negated));
    for (Leaf& leaf : std::span(leaves_).subspan(first_leaf))
        leaf.is_alternative |= node.kind == Node::Kind::any;
    return node;
}

Filter::Node Filter::add_null_fallbacks(const Comparison& test) {
    has_disjunction_ = is_widened_ = true;
    Node alternatives{Node::Kind::any};
    Node earlier_are_null;
    for (const ExprPtr& choice : test.subject->arguments) {
        alternatives.children.push_back(earlier_are_null);
        const ExprPtr passes = call_expr(test.function, {choice, test.constant}, scope_);
        alternatives.children.back().children.push_back(is_constant(choice) ? add_leaf(passes, false)
                                                                            : add(passes, false));
        if (is_constant(choice))
            break;
        earlier_are_null.children.push_back(add(call_expr("isNull", {choice}, scope_), false));
    }
    return alternatives;
}

Filter::Node Filter::add_leaf(const ExprPtr& condition, bool negated) {
    const std::string_view opposite = opposite_function(condition->function);
    if (negated && !opposite.empty())
        leaves_.push_back({call_expr(opposite, condition->arguments, scope_), false});
    else
        leaves_.push_back({condition, negated});
    return {Node::Kind::leaf, leaves_.size() - 1};
}

BoolMask Filter::evaluate(const Node& node, const std::function<BoolMask(size_t)>& judge, bool overlooks_not) {
    if (node.kind == Node::Kind::leaf)
        return judge(node.leaf);
    // An OR is the negation of the AND of its negated operands.
    const bool is_or = (node.kind == Node::Kind::any) != (overlooks_not && node.is_negated_constant);
    BoolMask all{true, false};
    for (const Node& child : node.children) {
        const BoolMask verdict = evaluate(child, judge, overlooks_not);
        const BoolMask one = is_or ? verdict.negated() : verdict;
        all = {all.can_be_true && one.can_be_true, all.can_be_false || one.can_be_false};
        if (!all.can_be_true && all.can_be_false)
            break;
    }
    return is_or ? all.negated() : all;
}

bool Filter::reads_column_of(const Expr& expr) const {
    return std::ranges::any_of(leaves_, [&](const Leaf& leaf) { return share_a_column(*leaf.expression, expr); });
}

bool Filter::is_false() const {
    return can_exclude([](size_t) { return false; });
}

bool Filter::can_exclude(const std::function<bool(size_t)>& is_known) const {
    return !evaluate([&](size_t leaf) { return BoolMask{!is_known(leaf), true}; }).can_be_true;
}

bool Filter::seems_to_exclude(const std::function<bool(size_t)>& is_known) const {
    return !evaluate(root_, [&](size_t leaf) { return BoolMask{!is_known(leaf), true}; }, true).can_be_true;
}

} // namespace parts
