#include "lib/schema/binding.h"

#include "formats/base/quoting.h"

#include <fmt/core.h>

namespace parts {
namespace {

/// The spelling under which ClickHouse stores the call's states.
AstPtr stored_spelling(const AstPtr& call) {
    const bool is_count = equal_ignoring_case(call->text, "count");
    if (call->arguments.size() == 1 && call->arguments[0]->kind == AstKind::literal) {
        const Ast& only = *call->arguments[0];
        const bool sums_ones = call->text == "sum" && only.literal == LiteralKind::integer && only.text == "1";
        if (sums_ones || (is_count && only.literal != LiteralKind::null))
            return make_function("count", {});
    }
    if (call->text == "countDistinct")
        return make_function("uniqExact", call->arguments);
    const std::optional<std::string> canonical = canonical_aggregate_name(call->text);
    if (canonical && equal_ignoring_case(*canonical, call->text))
        return make_function(*canonical, call->arguments, call->parameters);
    return call;
}

} // namespace

ExprPtr opaque_expr(std::string name, std::string obstacle, std::vector<ExprPtr> arguments) {
    return std::make_shared<const Expr>(Expr{
        .kind = ExprKind::opaque,
        .name = std::move(name),
        .arguments = std::move(arguments),
        .obstacle = std::move(obstacle),
    });
}

ExprPtr bind_leniently(const Ast& ast, const Scope& scope, const TypePtr& type) {
    try {
        ExprPtr bound = bind_expression(ast, scope);
        return type && bound->type ? cast_expr(std::move(bound), type, scope.context) : bound;
    } catch (const Error& error) {
        std::vector<ExprPtr> inputs;
        for (const std::string& name : identifiers_in(ast)) {
            if (ExprPtr input = scope.find(name))
                inputs.push_back(std::move(input));
        }
        return opaque_expr(canonical_text(ast), fmt::format("cannot compute {}: {}", formatted_text(ast), error.cause),
                           std::move(inputs));
    }
}

ExprPtr reference_to(const ColumnDefinition& column) {
    return column.obstacle ? opaque_expr(column.name, column.obstacle->cause) : column_expr(column.name, column.type);
}

ColumnDefinition column_of_unknown_type(std::string name, std::string type_name, Error obstacle) {
    obstacle.cause = fmt::format("column {}: {}", quote_name_if_needed(name), obstacle.cause);
    return {std::move(name), alias_type(simple_type(TypeId::Nothing), std::move(type_name)), std::move(obstacle)};
}

void add_column(TableDefinition& table, ColumnDefinition column) {
    if (!table.positions.emplace(column.name, table.columns.size()).second)
        throw Error::usage(fmt::format("column {} is declared twice", quote_name_if_needed(column.name)));
    table.columns.push_back(std::move(column));
}

KeyDefinition make_key(AstList syntax, std::vector<ExprPtr> expressions, std::vector<bool> descending) {
    descending.resize(expressions.size());
    std::vector<NameAndType> columns = required_columns(expressions);
    return {std::move(syntax), std::move(expressions), std::move(descending), std::move(columns)};
}

AliasMap alias_columns(const CreateTable& syntax) {
    AliasMap aliases;
    for (const ColumnClause& column : syntax.columns) {
        if (column.default_kind == DefaultKind::alias)
            aliases[column.name] = column.default_expression;
    }
    return aliases;
}

bool calls_aggregate(const Ast& node) {
    return node.kind == AstKind::function && (node.text == "countDistinct" || canonical_aggregate_name(node.text));
}

AggregateCall bind_aggregate_call(const AstPtr& call, const Scope& scope) {
    AggregateCall bound{.syntax = stored_spelling(call)};
    bound.name = canonical_text(*bound.syntax);
    for (const AstPtr& argument : bound.syntax->arguments)
        bound.arguments.push_back(bind_leniently(*argument, scope));
    try {
        AggregateSignature signature{.function = bound.syntax->text};
        for (const AstPtr& parameter : bound.syntax->parameters)
            signature.parameters.push_back(formatted_text(*parameter));
        for (const ExprPtr& argument : bound.arguments)
            signature.arguments.push_back(type_of(*argument));
        bound.function = AggregateFunction::resolve_call(signature);
    } catch (const Error& error) {
        bound.obstacle = Error::refused(error.cause);
    }
    return bound;
}

} // namespace parts
