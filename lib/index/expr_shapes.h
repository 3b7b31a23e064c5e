#pragma once

#include "lib/expr/expression.h"

#include <span>

// What index analysis and planning ask about the shape of a bound expression.
namespace parts {

inline bool is_constant(const ExprPtr& expr) {
    return expr->kind == ExprKind::constant;
}
bool is_null_constant(const ExprPtr& expr);
/// The bytes of a constant String or FixedString.
std::optional<std::string> constant_text(const ExprPtr& expr);
/// The value of a constant integer or float.
std::optional<double> constant_number(const ExprPtr& expr);
ExprPtr text_constant(std::string_view text);
ExprPtr truth_constant(bool truth);

/// ifNull, coalesce and assumeNotNull, which leave every value of their first argument but NULL as it is.
inline bool replaces_null(const Expr& expr) {
    return expr.is_call("ifNull") || expr.is_call("coalesce") || expr.is_call("assumeNotNull");
}

/// ClickHouse matches keys by name, and an INTERVAL is named as written in a key but by its value in a query.
bool holds_interval(const ExprPtr& expr);

/// The monotonicity that ClickHouse finds, which a Nullable or LowCardinality argument can hide. Min-max files hold
/// their columns without LowCardinality.
Monotonicity known_monotonicity(const Expr& call, RangeEnd left = {}, RangeEnd right = {}, bool in_min_max = false);

/// The argument of a call whose other arguments are all constant; otherwise null.
ExprPtr variable_argument(const Expr& expr);
/// The arguments of `function`, through any nesting of it; else the expression alone.
std::vector<ExprPtr> operands_of(std::string_view function, const ExprPtr& expr);
/// The reverse: a call of `function`, or the only operand itself.
ExprPtr joined_by(std::string_view function, std::vector<ExprPtr> operands, const Scope& scope);
/// The first node, outermost first, that satisfies `wanted`; null if none does.
ExprPtr find_node(const ExprPtr& expr, const std::function<bool(const Expr&)>& wanted);
bool share_a_column(const Expr& a, const Expr& b);
std::optional<size_t> position_in(std::span<const ExprPtr> list, const Expr& expr);

/// `expr` with each occurrence of one of `inputs` replaced by a column of that input's name, so that it can be
/// evaluated on their values. Null if it reads anything else.
ExprPtr over_inputs(const ExprPtr& expr, std::span<const ExprPtr> inputs);
/// A block for the result of `over_inputs`. The columns may lack their inputs' LowCardinality.
Block block_of_inputs(std::span<const ExprPtr> inputs, std::vector<Column> columns);

/// `subject <function> constant`, whichever side the constant was written on.
struct Comparison {
    std::string function;
    ExprPtr subject, constant;
};
/// For =, !=, <, <=, > and >= between a constant and something else.
std::optional<Comparison> as_comparison(const Expr& expr);
/// "greater" for "less" and so on; empty if `function` is none of the six comparisons.
std::string_view mirrored_comparison(std::string_view function);

/// The expression with operators, for messages.
std::string readable_text(const Expr& expr);

} // namespace parts
