#include "lib/expr/expression.h"

#include "lib/expr/cast.h"
#include "lib/expr/function.h"
#include "lib/expr/value_text.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

bool is_constant_expr(const ExprPtr& expr) {
    return expr->kind == ExprKind::constant || (expr->kind == ExprKind::lambda && required_columns(*expr).empty());
}

bool fits_in_dictionary(const TypePtr& type) {
    const Type& bare = *bare_type(type);
    return can_be_nullable(bare) && !bare.is_enum() && bare.id != TypeId::Nothing && bare.id != TypeId::Decimal &&
           bare.id != TypeId::DateTime64 && bare.id != TypeId::Time64;
}

/// ClickHouse computes on a dictionary's keys when all else is constant, and the result is a dictionary again.
bool keeps_dictionary(const std::vector<ExprPtr>& arguments) {
    const auto is_dictionary = [](const ExprPtr& argument) { return argument->type->id == TypeId::LowCardinality; };
    const auto varies = [](const ExprPtr& argument) { return argument->kind != ExprKind::constant; };
    const auto variable = std::ranges::find_if(arguments, varies);
    if (variable == arguments.end())
        return std::ranges::any_of(arguments, is_dictionary);
    return is_dictionary(*variable) && std::ranges::count_if(arguments, varies) == 1;
}

/// The call as the function's binder sees it. Sets `nullable` if an outer Nullable is hidden from it.
Call describe_call(const Function& function, const std::vector<ExprPtr>& arguments, bool& nullable) {
    Call call{.name = function.name};
    for (const ExprPtr& argument : arguments) {
        TypePtr type = argument->kind == ExprKind::lambda ? array_type(argument->type) : argument->type;
        ColumnPtr value = argument->value;
        if ((function.traits & sees_low_cardinality) == 0 && contains_type(*type, TypeId::LowCardinality)) {
            type = without_low_cardinality(type);
            value = value ? std::make_shared<const Column>(without_low_cardinality(*value)) : nullptr;
        }
        if ((function.traits & sees_nulls) == 0 && type->id == TypeId::Nullable) {
            nullable = true;
            type = type->inner();
            value = value ? ColumnPtr(value, &value->children.front()) : nullptr;
        }
        call.types.push_back(std::move(type));
        call.constants.push_back(std::move(value));
    }
    return call;
}

void bind_call(Expr& expr, const Function& function, const ExprContext& context) {
    const size_t count = expr.arguments.size();
    if (count < function.min_arguments || count > function.max_arguments)
        throw Error::refused("the function " + function.name + " is not supported with " + std::to_string(count) +
                             (count == 1 ? " argument" : " arguments"));
    bool nullable = false;
    Call call = describe_call(function, expr.arguments, nullable);
    call.context = context;
    const bool only_null = nullable && std::ranges::count(call.types, TypeId::Nothing, &Type::id) != 0;
    BoundFunction bound = only_null ? BoundFunction{.type = null_type()} : function.bind(call);
    bound.traits = function.traits;
    expr.type = nullable ? nullable_if_possible(bound.type) : bound.type;
    const bool may_keep = (function.traits & (sees_low_cardinality | plain_result | takes_lambda)) == 0;
    if (may_keep && fits_in_dictionary(expr.type) && keeps_dictionary(expr.arguments))
        expr.type = low_cardinality_type(expr.type);
    expr.bound = std::make_shared<const BoundFunction>(std::move(bound));
    expr.deterministic = expr.deterministic && (function.traits & reads_clock) == 0;
}

ExprPtr folded(Expr call) {
    if (call.function == "toTypeName")
        return constant_expr(string_value(call.arguments.front()->type->name));
    const bool always_null = !call.bound->kernel;
    if (!always_null &&
        ((call.bound->traits & never_folded) != 0 || !std::ranges::all_of(call.arguments, is_constant_expr)))
        return std::make_shared<const Expr>(std::move(call));
    Expr constant = *constant_expr(always_null ? default_values(call.type, 1) : *evaluate(call, Block{.rows = 1}));
    constant.deterministic = call.deterministic;
    return std::make_shared<const Expr>(std::move(constant));
}

bool is_random_function(std::string_view name) {
    static constexpr std::string_view prefixes[] = {"rand",        "generate",    "nowInBlock",
                                                    "rowNumberIn", "blockNumber", "dict"};
    return std::ranges::any_of(prefixes, [name](std::string_view prefix) { return name.starts_with(prefix); });
}

void collect_columns(const Expr& expr, std::multiset<std::string>& seen, std::vector<NameAndType>& columns) {
    if (expr.kind == ExprKind::column && !seen.contains(expr.name)) {
        seen.insert(expr.name);
        columns.push_back({expr.name, expr.type});
    }
    seen.insert(expr.parameters.begin(), expr.parameters.end());
    for (const ExprPtr& argument : expr.arguments)
        collect_columns(*argument, seen, columns);
    for (const std::string& parameter : expr.parameters)
        seen.erase(seen.find(parameter));
}

/// The end as one row without LowCardinality or Nullable, kept in `storage`.
RangeEnd plain_end(RangeEnd end, Column& storage) {
    if (end.column == nullptr || is_null_at(*end.column, end.row))
        return {};
    if (end.column->children.empty())
        return end;
    storage = without_low_cardinality(slice(*end.column, end.row, end.row + 1));
    return {storage.type->id == TypeId::Nullable ? &storage.children.front() : &storage, 0};
}

} // namespace

ExprPtr column_expr(std::string name, TypePtr type) {
    return std::make_shared<const Expr>(
        Expr{.kind = ExprKind::column, .type = std::move(type), .name = std::move(name)});
}

ExprPtr constant_expr(Column one_row) {
    Expr expr{.type = one_row.type, .name = format_value(one_row, 0, TextStyle::quoted, {.timezone = "UTC"})};
    if (expr.type->id != TypeId::String && expr.type->id != TypeId::UInt8)
        expr.name += "::" + expr.type->name;
    expr.value = std::make_shared<const Column>(std::move(one_row));
    return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr call_expr(std::string_view name, std::vector<ExprPtr> arguments, const Scope& scope) {
    const Function* function = find_function(name);
    Expr expr{.kind = ExprKind::call, .function = function != nullptr ? function->name : std::string(name)};
    expr.arguments = std::move(arguments);
    expr.deterministic = !is_random_function(name);
    for (const ExprPtr& argument : expr.arguments) {
        expr.name += (expr.name.empty() ? "" : ", ") + argument->name;
        expr.deterministic = expr.deterministic && argument->deterministic;
    }
    expr.name = expr.function + "(" + expr.name + ")";
    try {
        if (function == nullptr)
            throw Error::refused("the function " + expr.function + " is not supported");
        for (const ExprPtr& argument : expr.arguments)
            if (argument->kind == ExprKind::opaque)
                throw Error::refused(argument->obstacle);
        bind_call(expr, *function, scope.context);
        return folded(expr);
    } catch (const Error& error) {
        if (error.kind != ErrorKind::refused || !scope.allow_opaque)
            throw;
        expr.kind = ExprKind::opaque;
        expr.type = nullptr;
        expr.obstacle = error.cause;
        return std::make_shared<const Expr>(std::move(expr));
    }
}

ExprPtr cast_expr(ExprPtr value, const TypePtr& type, const ExprContext& context) {
    if (value->type && value->type->name == type->name)
        return value;
    const Scope scope{.context = context, .allow_opaque = value->kind == ExprKind::opaque};
    return call_expr("CAST", {std::move(value), constant_expr(string_value(type->name))}, scope);
}

std::vector<NameAndType> required_columns(const Expr& expr) {
    std::multiset<std::string> seen;
    std::vector<NameAndType> columns;
    collect_columns(expr, seen, columns);
    return columns;
}

bool has_monotonicity(const Expr& call) {
    return call.kind == ExprKind::call && call.bound->monotonicity;
}

Monotonicity monotonicity(const Expr& call, RangeEnd left, RangeEnd right) {
    Column left_storage;
    Column right_storage;
    return has_monotonicity(call)
               ? call.bound->monotonicity(plain_end(left, left_storage), plain_end(right, right_storage))
               : Monotonicity{};
}

bool is_injective(const Expr& call) {
    return call.kind == ExprKind::call && call.bound->injective;
}

} // namespace parts
