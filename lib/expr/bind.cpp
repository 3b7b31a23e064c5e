#include "formats/base/quoting.h"
#include "lib/expr/function.h"
#include "lib/expr/value_text.h"
#include "lib/sql/parser.h"

#include <algorithm>
#include <map>

namespace parts {
namespace {

Column integer_literal(const std::string& text) {
    const bool negative = text.starts_with('-') && text != "-0";
    const uint64_t bits = std::strtoull(text.c_str(), nullptr, 10);
    const uint64_t needed = negative ? ~bits << 1 : bits;
    size_t width = 1;
    while (width < 8 && needed >> (8 * width) != 0)
        width *= 2;
    return integer_value(static_cast<int64_t>(bits), integer_type(negative, width));
}

Column literal_value(const Ast& ast) {
    switch (ast.literal) {
    case LiteralKind::null: return default_values(null_type(), 1);
    case LiteralKind::boolean: return integer_value(ast.text == "true" ? 1 : 0, bool_type());
    case LiteralKind::integer: return integer_literal(ast.text);
    case LiteralKind::string: return string_value(ast.text);
    default:
        const double value = std::strtod(ast.text.c_str(), nullptr);
        return from_doubles({&value, 1}, simple_type(TypeId::Float64));
    }
}

ExprPtr bind_identifier(const std::string& name, const Scope& scope) {
    if (ExprPtr found = scope.find(name))
        return found;
    for (size_t dot = name.rfind('.'); dot != std::string::npos && dot != 0; dot = name.rfind('.', dot - 1))
        if (ExprPtr whole = scope.find(name.substr(0, dot)))
            return call_expr("getSubcolumn", {std::move(whole), constant_expr(string_value(name.substr(dot + 1)))},
                             scope);
    throw Error::usage("unknown column " + quote(name, '`'), "check its spelling against the table's definition");
}

/// A whole tree that cannot be computed. Its arguments are the columns that it names.
ExprPtr bind_obstacle(const Ast& ast, std::string obstacle, const Scope& scope) {
    if (!scope.allow_opaque)
        throw Error::refused(std::move(obstacle));
    Expr expr{.kind = ExprKind::opaque, .name = canonical_text(ast), .obstacle = std::move(obstacle)};
    if (ast.kind == AstKind::function)
        expr.function = ast.text;
    for (const std::string& name : identifiers_in(ast))
        expr.arguments.push_back(bind_identifier(name, scope));
    return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr bind_lambda(const Ast& ast, const std::vector<ExprPtr>& containers, const Scope& scope) {
    std::vector<ColumnPtr> samples;
    for (const ExprPtr& container : containers) {
        if (!container->type)
            return bind_obstacle(ast, container->obstacle, scope);
        samples.push_back(std::make_shared<const Column>(without_low_cardinality(container->type)));
    }
    const std::vector<ColumnPtr> inputs = lambda_inputs(samples, ast.parameters.size());
    Expr lambda{.kind = ExprKind::lambda, .name = "("};
    for (const AstPtr& parameter : ast.parameters) {
        lambda.name += (lambda.parameters.empty() ? "" : ", ") + parameter->text;
        lambda.parameters.push_back(parameter->text);
    }
    Scope inner = scope;
    inner.find = [&](const std::string& name) {
        const auto index = static_cast<size_t>(std::ranges::find(lambda.parameters, name) - lambda.parameters.begin());
        return index < inputs.size() ? column_expr(name, inputs[index]->type) : scope.find(name);
    };
    const ExprPtr body = bind_expression(*ast.arguments.front(), inner);
    if (!body->type)
        return bind_obstacle(ast, body->obstacle, scope);
    lambda.type = body->type;
    lambda.name += ") -> " + body->name;
    lambda.arguments = {body};
    lambda.deterministic = body->deterministic;
    return std::make_shared<const Expr>(std::move(lambda));
}

/// Lists of the same members make equal expressions, as in ClickHouse.
void put_members_in_order(std::vector<ExprPtr>& arguments, const Scope& scope) {
    const auto is_tuple = [](const ExprPtr& expr) { return !expr->type || expr->type->id == TypeId::Tuple; };
    if (arguments.size() != 2 || is_tuple(arguments[0]) || !arguments[1]->value || !is_tuple(arguments[1]))
        return;
    std::vector<ExprPtr> members;
    for (const Column& member : arguments[1]->value->children)
        members.push_back(constant_expr(member));
    if (members.size() < 2 || !arguments[1]->deterministic)
        return;
    std::ranges::sort(members, {}, &Expr::name);
    arguments[1] = call_expr("tuple", std::move(members), scope);
}

ExprPtr bind_function(const Ast& ast, const Scope& scope) {
    const Function* function = find_function(ast.text);
    const bool has_lambda = !ast.arguments.empty() && ast.arguments.front()->kind == AstKind::lambda;
    if (!ast.parameters.empty() || (has_lambda && (function == nullptr || (function->traits & takes_lambda) == 0)))
        return bind_obstacle(ast, "the function " + ast.text + " is not supported", scope);
    std::vector<ExprPtr> arguments;
    for (size_t i = has_lambda ? 1 : 0; i < ast.arguments.size(); ++i)
        arguments.push_back(bind_expression(*ast.arguments[i], scope));
    if (ast.text == "in" || ast.text == "notIn")
        put_members_in_order(arguments, scope);
    if (has_lambda)
        arguments.insert(arguments.begin(), bind_lambda(*ast.arguments.front(), arguments, scope));
    return call_expr(ast.text, std::move(arguments), scope);
}

} // namespace

Scope scope_of(const std::vector<NameAndType>& columns, ExprContext context) {
    auto by_name = std::make_shared<std::map<std::string, ExprPtr>>();
    for (const auto& [name, type] : columns)
        by_name->emplace(name, column_expr(name, type));
    const auto find = [by_name](const std::string& name) {
        const auto found = by_name->find(name);
        return found == by_name->end() ? nullptr : found->second;
    };
    return {find, std::move(context)};
}

ExprPtr bind_expression(const Ast& ast, const Scope& scope) {
    switch (ast.kind) {
    case AstKind::literal: return constant_expr(literal_value(ast));
    case AstKind::identifier: return bind_identifier(ast.text, scope);
    case AstKind::function: return bind_function(ast, scope);
    case AstKind::subquery: return bind_obstacle(ast, "a subquery cannot be computed", scope);
    default: throw Error::usage(formatted_text(ast) + " cannot stand for a value here");
    }
}

ExprPtr bind_expression(std::string_view sql, const Scope& scope) {
    return bind_expression(*parse_expression(sql), scope);
}

} // namespace parts
