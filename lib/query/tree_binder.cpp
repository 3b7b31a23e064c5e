#include "lib/query/tree_binder.h"

#include "lib/index/expr_shapes.h"
#include "lib/query/call_rewrites.h"
#include "lib/schema/binding.h"

#include <algorithm>

namespace parts {
namespace {

// No SQL can call a function of such a name.
constexpr std::string_view sealed_tree = "(sealed)";
constexpr std::string_view embedded_expression = "(embedded)";

constexpr std::string_view unmodelled_virtual_columns[] = {"_part_index",
                                                           "_part_starting_offset",
                                                           "_part_uuid",
                                                           "_part_data_version",
                                                           "_sample_factor",
                                                           "_disk_name",
                                                           "_table",
                                                           "_database",
                                                           "_part_granule_offset",
                                                           "_shard_num",
                                                           "_distance"};

std::string name_of_call(const std::string& function, const std::vector<ExprPtr>& arguments) {
    std::string name;
    for (const ExprPtr& argument : arguments)
        name += (name.empty() ? "" : ", ") + argument->name;
    return function + '(' + name + ')';
}

/// JSON, Dynamic and Variant have more subcolumns than can be computed here, and a plan seldom needs their values.
ExprPtr semi_structured_subcolumn(const TableDefinition& table, const std::string& name) {
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        const ColumnDefinition* column = table.find_column(name.substr(0, dot));
        const auto holds = [&](TypeId id) { return contains_type(*column->type, id); };
        if (column != nullptr && (holds(TypeId::JSON) || holds(TypeId::Dynamic) || holds(TypeId::Variant)))
            return bind_leniently(
                *make_function("getSubcolumn", {make_identifier(column->name),
                                                make_literal(LiteralKind::string, name.substr(dot + 1))}),
                table.scope());
    }
    return nullptr;
}

} // namespace

AstPtr seal(AstPtr node) {
    return node->kind == AstKind::function ? make_function(std::string(sealed_tree), {std::move(node)}) : node;
}

AstPtr EmbeddedExpressions::embed(ExprPtr expression, AstList arguments) {
    expressions_.push_back(std::move(expression));
    return make_function(std::string(embedded_expression), std::move(arguments),
                         {make_literal(LiteralKind::integer, std::to_string(expressions_.size() - 1))});
}

ExprPtr EmbeddedExpressions::find(const Ast& node) const {
    return node.is_call(embedded_expression) ? expressions_[std::stoull(node.parameters.front()->text)] : nullptr;
}

ExprPtr replace_columns(const ExprPtr& expr, const Replacements& replacements, const Scope& scope) {
    // A column of unknown type is an opaque node of the column's name.
    if (expr->kind == ExprKind::column || (expr->kind == ExprKind::opaque && expr->function.empty()))
        if (const auto found = replacements.find(expr->name); found != replacements.end())
            return found->second;
    std::vector<ExprPtr> arguments;
    for (const ExprPtr& argument : expr->arguments)
        arguments.push_back(replace_columns(argument, replacements, scope));
    if (arguments == expr->arguments)
        return expr;
    if (expr->kind == ExprKind::call || expr->name == name_of_call(expr->function, expr->arguments))
        return call_expr(expr->function, std::move(arguments), scope);
    Expr copy = *expr;
    copy.name = name_of_call(expr->name, arguments);
    copy.arguments = std::move(arguments);
    return std::make_shared<const Expr>(std::move(copy));
}

std::vector<ExprPtr> part_constant_columns(const TableDefinition& table) {
    const TypePtr text = simple_type(TypeId::String);
    std::vector<ExprPtr> columns{column_expr("_part", text), column_expr("_partition_id", text)};
    const KeyDefinition& key = table.partition_key;
    if (!key.empty() &&
        std::ranges::all_of(key.expressions, [](const ExprPtr& element) { return element->type != nullptr; }))
        columns.push_back(column_expr("_partition_value", tuple_type(key.types())));
    return columns;
}

Scope query_scope(const TableDefinition& table) {
    Scope scope = table.scope();
    scope.find = [&table, stored = scope.find,
                  constants = part_constant_columns(table)](const std::string& name) -> ExprPtr {
        if (const ColumnDefinition* column = table.find_column(name); column != nullptr && column->obstacle)
            return opaque_expr(name, column->obstacle->cause, {column_expr(name, column->type)});
        if (ExprPtr found = stored(name))
            return found;
        if (const auto found = std::ranges::find(constants, name, &Expr::name); found != constants.end())
            return *found;
        if (std::ranges::count(unmodelled_virtual_columns, name) != 0)
            return opaque_expr(name, "the virtual column " + name + " is not modelled");
        return semi_structured_subcolumn(table, name);
    };
    return scope;
}

TreeBinder::TreeBinder(const TableDefinition& table, const EmbeddedExpressions& embedded, const PlanSettings& settings)
    : embedded_(embedded), settings_(settings), scope_(query_scope(table)) {
    scope_.context.now = settings.now;
    scope_.find = [this, of_table = scope_.find](const std::string& name) {
        const auto found = named_.find(name);
        return found == named_.end() ? of_table(name) : found->second;
    };
}

ExprPtr TreeBinder::bind_sealed(const AstPtr& node) {
    return rewrite_expression(bind_expression(*with_pieces_named(node), scope_), scope_, settings_);
}

ExprPtr TreeBinder::opened(const ExprPtr& expr) const {
    return sealed_.empty() ? expr : replace_columns(expr, sealed_, scope_);
}

AstPtr TreeBinder::name_for(ExprPtr value) {
    std::string name = "(value " + std::to_string(named_.size() + 1) + ')';
    named_[name] = std::move(value);
    return make_identifier(std::move(name));
}

ExprPtr TreeBinder::bind_embedded(const ExprPtr& expression, const AstList& arguments) {
    Replacements replacements;
    const std::vector<NameAndType> inputs = required_columns(*expression);
    for (size_t i = 0; i < arguments.size(); ++i) {
        const ExprPtr value = bind(arguments[i]);
        const bool converts = value->type && inputs[i].type->id != TypeId::Nothing;
        replacements[inputs[i].name] = converts ? cast_expr(value, inputs[i].type, scope_.context) : value;
    }
    return replace_columns(expression, replacements, scope_);
}

AstPtr TreeBinder::with_pieces_named(const AstPtr& node) {
    const ExprPtr embedded = embedded_.find(*node);
    if (embedded || node->is_call(sealed_tree)) {
        const ExprPtr value = embedded ? bind_embedded(embedded, node->arguments) : bind(node->arguments.front());
        if (value->kind != ExprKind::call)
            return name_for(value);
        const std::string name = '(' + value->name + ')';
        sealed_[name] = value;
        return name_for(column_expr(name, value->type));
    }
    AstList arguments;
    for (const AstPtr& argument : node->arguments)
        arguments.push_back(with_pieces_named(argument));
    return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
}

} // namespace parts
