#include "lib/sql/grammar.h"

#include <algorithm>

namespace parts::grammar {
namespace {

struct InfixOperator {
    std::string_view phrase;
    Binding binding;
    std::string_view function;
};

// clang-format off
constexpr InfixOperator infix_operators[] = {
    {"?", Binding::conditional, "if"},
    {"OR", Binding::disjunction, "or"},
    {"AND", Binding::conjunction, "and"},
    {"IS NULL", Binding::null_test, "isNull"}, {"IS NOT NULL", Binding::null_test, "isNotNull"},
    {"IS UNKNOWN", Binding::null_test, "isNull"}, {"IS NOT UNKNOWN", Binding::null_test, "isNotNull"},
    {"IS TRUE", Binding::null_test, "isNotDistinctFrom"}, {"IS NOT TRUE", Binding::null_test, "isDistinctFrom"},
    {"IS FALSE", Binding::null_test, "isNotDistinctFrom"}, {"IS NOT FALSE", Binding::null_test, "isDistinctFrom"},
    {"IS NOT DISTINCT FROM", Binding::null_test, "isNotDistinctFrom"},
    {"IS DISTINCT FROM", Binding::null_test, "isDistinctFrom"},
    {"BETWEEN", Binding::between, "and"}, {"NOT BETWEEN", Binding::between, "or"},
    {"=", Binding::comparison, "equals"}, {"==", Binding::comparison, "equals"},
    {"!=", Binding::comparison, "notEquals"}, {"<>", Binding::comparison, "notEquals"},
    {"<", Binding::comparison, "less"}, {"<=", Binding::comparison, "lessOrEquals"},
    {">", Binding::comparison, "greater"}, {">=", Binding::comparison, "greaterOrEquals"},
    {"<=>", Binding::comparison, "isNotDistinctFrom"}, {"REGEXP", Binding::comparison, "match"},
    {"LIKE", Binding::comparison, "like"}, {"NOT LIKE", Binding::comparison, "notLike"},
    {"ILIKE", Binding::comparison, "ilike"}, {"NOT ILIKE", Binding::comparison, "notILike"},
    {"IN", Binding::comparison, "in"}, {"NOT IN", Binding::comparison, "notIn"},
    {"GLOBAL IN", Binding::comparison, "globalIn"}, {"GLOBAL NOT IN", Binding::comparison, "globalNotIn"},
    {"||", Binding::concatenation, "concat"},
    {"+", Binding::sum, "plus"}, {"-", Binding::sum, "minus"},
    {"*", Binding::product, "multiply"}, {"/", Binding::product, "divide"}, {"%", Binding::product, "modulo"},
    {"MOD", Binding::product, "modulo"}, {"DIV", Binding::product, "intDiv"},
};
// clang-format on

const InfixOperator* next_operator(const TokenCursor& in) {
    if (in.at_end() || in.at(",") || in.at(")") || in.at("IN PARTITION"))
        return nullptr;
    const auto* found = std::ranges::find_if(infix_operators, [&](const auto& op) { return in.at(op.phrase); });
    return found == std::end(infix_operators) ? nullptr : found;
}

AstPtr with_suffixes(TokenCursor& in, AstPtr node) {
    for (;;) {
        if (in.accept("[")) {
            AstPtr index = expression(in);
            in.expect("]");
            node = operator_call("arrayElement", {node, index});
        } else if (in.accept(".")) {
            AstPtr element = in.at_name() ? make_literal(LiteralKind::string, in.take_name()) : number(in, false);
            node = operator_call("tupleElement", {node, element});
        } else if (in.accept("AT TIME ZONE")) {
            node = make_function("toTimeZone", {node, operand(in)});
        } else if (in.accept("::")) {
            // A number is cast from its digits, so that 0.1::Decimal never passes through a float.
            if (node->kind == AstKind::literal &&
                (node->literal == LiteralKind::integer || node->literal == LiteralKind::floating))
                node = make_literal(LiteralKind::string, node->text);
            node = make_function("CAST", {node, make_literal(LiteralKind::string, type(in))});
        } else {
            return node;
        }
    }
}

AstPtr prefixed(TokenCursor& in) {
    if (in.accept("NOT"))
        return operator_call("not", {expression(in, Binding::negation)});
    if (in.accept("+"))
        return expression(in, Binding::sign);
    if (!in.accept("-"))
        return with_suffixes(in, operand(in));
    if (in.peek().kind == TokenKind::number || in.at("inf"))
        return with_suffixes(in, number(in, true));
    return operator_call("negate", {expression(in, Binding::sign)});
}

AstPtr between_bounds(TokenCursor& in, const AstPtr& subject, const InfixOperator& op) {
    const AstPtr low = expression(in, Binding::between);
    in.expect("AND");
    const AstPtr high = expression(in, Binding::between);
    const bool inside = op.function == "and";
    return operator_call(std::string(op.function),
                         {operator_call(inside ? "greaterOrEquals" : "less", {subject, low}),
                          operator_call(inside ? "lessOrEquals" : "greater", {subject, high})});
}

AstPtr applied_operator(TokenCursor& in, const AstPtr& left, const InfixOperator& op) {
    if (op.binding == Binding::between)
        return between_bounds(in, left, op);
    AstList operands{left};
    if (op.binding == Binding::conditional) {
        operands.push_back(expression(in));
        in.expect(":");
        operands.push_back(expression(in));
    } else if (op.phrase.ends_with("TRUE") || op.phrase.ends_with("FALSE")) {
        operands.push_back(make_literal(LiteralKind::boolean, op.phrase.ends_with("TRUE") ? "true" : "false"));
    } else if (op.binding == Binding::comparison && (in.at("ANY ( SELECT") || in.at("ALL ( SELECT"))) {
        const bool any = in.at("ANY");
        in.take();
        if (op.function == (any ? "equals" : "notEquals"))
            return operator_call(any ? "in" : "notIn", {left, operand(in)});
        operands.push_back(operand(in));
    } else if (op.function != "isNull" && op.function != "isNotNull") {
        const bool chains = op.function == "and" || op.function == "or" || op.function == "concat";
        operands.push_back(expression(in, op.binding));
        while (chains && in.accept(op.phrase))
            operands.push_back(expression(in, op.binding));
        if (op.phrase.ends_with("LIKE") && in.accept("ESCAPE"))
            return make_function(std::string(op.function), {left, operands.back(), operand(in)});
    }
    return operator_call(std::string(op.function), std::move(operands));
}

AstPtr lambda_of(TokenCursor& in, const AstPtr& head) {
    const Ast lambda{.kind = AstKind::lambda, .text = "lambda", .parameters = tuple_elements(head)};
    if (!std::ranges::all_of(lambda.parameters, [](const AstPtr& name) { return name->kind == AstKind::identifier; }))
        in.fail("the parameters of a lambda must be names");
    in.expect("->");
    return with_arguments(lambda, {expression(in)});
}

} // namespace

AstPtr operator_call(std::string name, AstList operands) {
    return with_arguments({.kind = AstKind::function, .is_operator = true, .text = std::move(name)},
                          std::move(operands));
}

AstPtr expression(TokenCursor& in, Binding above) {
    const TokenCursor::Level level(in);
    AstPtr left = prefixed(in);
    if (above == Binding::any && in.at("->"))
        return lambda_of(in, left);
    for (const InfixOperator* op = next_operator(in); op != nullptr && op->binding > above; op = next_operator(in)) {
        if (left->depth == max_expression_depth)
            in.fail("the SQL nests deeper than " + std::to_string(max_expression_depth) + " levels");
        in.expect(op->phrase);
        left = applied_operator(in, left, *op);
    }
    return left;
}

AstPtr aliased_expression(TokenCursor& in) {
    AstPtr node = expression(in);
    return in.accept("AS") ? with_alias(node, in.take_name()) : node;
}

AstList expressions_until(TokenCursor& in, std::string_view closer) {
    AstList items;
    while (!in.accept(closer)) {
        items.push_back(aliased_expression(in));
        if (!in.accept(",") && !in.at(closer))
            in.fail_expecting("',' or '" + std::string(closer) + "'");
    }
    return items;
}

} // namespace parts::grammar
