#include "lib/index/expr_shapes.h"

#include "lib/expr/cast.h"
#include "lib/expr/function.h"
#include "lib/expr/operand.h"
#include "lib/expr/value_text.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

struct ComparisonNames {
    std::string_view function, mirrored, symbol;
};

constexpr ComparisonNames comparison_names[] = {
    {"equals", "equals", "="}, {"notEquals", "notEquals", "!="},          {"less", "greater", "<"},
    {"greater", "less", ">"},  {"lessOrEquals", "greaterOrEquals", "<="}, {"greaterOrEquals", "lessOrEquals", ">="},
};

void collect_operands(std::string_view function, const ExprPtr& expr, std::vector<ExprPtr>& out) {
    if (expr->function != function) {
        out.push_back(expr);
        return;
    }
    for (const ExprPtr& argument : expr->arguments)
        collect_operands(function, argument, out);
}

ExprPtr with_input_columns(const ExprPtr& expr, std::span<const ExprPtr> inputs) {
    if (position_in(inputs, *expr))
        return column_expr(expr->name, expr->type);
    if (expr->arguments.empty())
        return expr;
    Expr copy = *expr;
    for (ExprPtr& argument : copy.arguments)
        argument = with_input_columns(argument, inputs);
    return std::make_shared<const Expr>(std::move(copy));
}

/// Null for NULL and for what is not a constant.
const Column* constant_value(const ExprPtr& expr, Column& storage) {
    if (!is_constant(expr))
        return nullptr;
    storage = without_low_cardinality(*expr->value);
    if (storage.type->layout != Layout::nullable)
        return &storage;
    return storage.values<uint8_t>()[0] != 0 ? nullptr : storage.children.data();
}

} // namespace

bool is_null_constant(const ExprPtr& expr) {
    Column storage;
    return is_constant(expr) && is_nullable(*expr->type) && constant_value(expr, storage) == nullptr;
}

std::optional<std::string> constant_text(const ExprPtr& expr) {
    Column storage;
    const Column* value = constant_value(expr, storage);
    if (value == nullptr || !value->type->is_string())
        return std::nullopt;
    return std::string(value->bytes_at(0));
}

std::optional<double> constant_number(const ExprPtr& expr) {
    Column storage;
    const Column* value = constant_value(expr, storage);
    if (value == nullptr || !(value->type->is_integer() || value->type->is_float()))
        return std::nullopt;
    return cast_column(*value, simple_type(TypeId::Float64), {}).values<double>()[0];
}

ExprPtr text_constant(std::string_view text) {
    Column column(simple_type(TypeId::String));
    column.push_bytes(text);
    return constant_expr(std::move(column));
}

ExprPtr truth_constant(bool truth) {
    Column column(simple_type(TypeId::UInt8));
    column.extend<uint8_t>(1)[0] = truth ? 1 : 0;
    return constant_expr(std::move(column));
}

bool holds_interval(const ExprPtr& expr) {
    return find_node(expr, [](const Expr& node) {
               return node.kind == ExprKind::constant && node.type->id == TypeId::Interval;
           }) != nullptr;
}

Monotonicity known_monotonicity(const Expr& call, RangeEnd left, RangeEnd right, bool in_min_max) {
    if (call.kind != ExprKind::call)
        return {};
    const Type& from = *call.arguments.front()->type;
    const Type& to = *bare_type(call.type);
    if (replaces_null(call))
        return {.monotonic = !is_nullable(from), .always = !is_nullable(from)};
    const bool prints = to.id == TypeId::String && !bare_type(call.arguments.front()->type)->is_string();
    const bool converts = call.bound->converts && (call.function != "CAST" || from.name != call.type->name);
    const bool needs_both_ends = (converts && prints) || call.function == "negate" || call.function == "abs";
    const bool lacks_end = left.column == nullptr || right.column == nullptr;
    const bool hidden = is_nullable(from) ? (needs_both_ends ? lacks_end : converts)
                                          : converts && from.id == TypeId::LowCardinality && is_date(to) && !in_min_max;
    return hidden ? Monotonicity{} : monotonicity(call, left, right);
}

ExprPtr variable_argument(const Expr& expr) {
    if (expr.kind != ExprKind::call || std::ranges::count_if(expr.arguments, std::not_fn(is_constant)) != 1)
        return nullptr;
    return *std::ranges::find_if_not(expr.arguments, is_constant);
}

std::vector<ExprPtr> operands_of(std::string_view function, const ExprPtr& expr) {
    std::vector<ExprPtr> operands;
    collect_operands(function, expr, operands);
    return operands;
}

ExprPtr joined_by(std::string_view function, std::vector<ExprPtr> operands, const Scope& scope) {
    return operands.size() == 1 ? operands.front() : call_expr(function, std::move(operands), scope);
}

ExprPtr find_node(const ExprPtr& expr, const std::function<bool(const Expr&)>& wanted) {
    if (wanted(*expr))
        return expr;
    for (const ExprPtr& argument : expr->arguments)
        if (ExprPtr found = find_node(argument, wanted))
            return found;
    return nullptr;
}

bool share_a_column(const Expr& a, const Expr& b) {
    const std::vector<NameAndType> columns = required_columns(a);
    return std::ranges::find_first_of(columns, required_columns(b), {}, &NameAndType::name, &NameAndType::name) !=
           columns.end();
}

std::optional<size_t> position_in(std::span<const ExprPtr> list, const Expr& expr) {
    const auto found = std::ranges::find(list, expr.name, &Expr::name);
    return found == list.end() ? std::nullopt : std::optional<size_t>(found - list.begin());
}

ExprPtr over_inputs(const ExprPtr& expr, std::span<const ExprPtr> inputs) {
    ExprPtr result = with_input_columns(expr, inputs);
    for (const NameAndType& column : required_columns(*result))
        if (std::ranges::find(inputs, column.name, &Expr::name) == inputs.end())
            return nullptr;
    return result;
}

Block block_of_inputs(std::span<const ExprPtr> inputs, std::vector<Column> columns) {
    Block block{.rows = columns.empty() ? 1 : columns.front().size()};
    for (size_t i = 0; i < inputs.size(); ++i)
        block.add(inputs[i]->name, with_type(without_low_cardinality(columns[i]), inputs[i]->type));
    return block;
}

std::string_view mirrored_comparison(std::string_view function) {
    const auto* names = std::ranges::find(comparison_names, function, &ComparisonNames::function);
    return names == std::end(comparison_names) ? std::string_view() : names->mirrored;
}

std::optional<Comparison> as_comparison(const Expr& expr) {
    const std::string_view mirrored = mirrored_comparison(expr.function);
    if (mirrored.empty() || !variable_argument(expr))
        return std::nullopt;
    if (is_constant(expr.arguments[1]))
        return Comparison{expr.function, expr.arguments[0], expr.arguments[1]};
    return Comparison{std::string(mirrored), expr.arguments[1], expr.arguments[0]};
}

std::string readable_text(const Expr& expr) {
    constexpr size_t longest_constant = 60;
    if (expr.kind == ExprKind::constant) {
        const std::string text = format_value(*expr.value, 0, TextStyle::quoted);
        return text.size() > longest_constant ? text.substr(0, longest_constant) + "..." : text;
    }
    if (expr.arguments.empty() || expr.kind == ExprKind::lambda)
        return expr.name;
    const bool logical = expr.function == "and" || expr.function == "or";
    std::vector<std::string> arguments;
    for (const ExprPtr& argument : expr.arguments) {
        const bool enclosed = logical && (argument->function == "and" || argument->function == "or");
        arguments.push_back(enclosed ? '(' + readable_text(*argument) + ')' : readable_text(*argument));
    }
    if (logical)
        return join(arguments, expr.function == "and" ? " AND " : " OR ");
    const auto* names = std::ranges::find(comparison_names, expr.function, &ComparisonNames::function);
    if (names != std::end(comparison_names))
        return join(arguments, ' ' + std::string(names->symbol) + ' ');
    return expr.function == "in" ? join(arguments, " IN ") : expr.function + '(' + join(arguments) + ')';
}

} // namespace parts
