#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

#include <functional>

namespace parts {

struct Ast;
struct BoundFunction;
struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

enum class ExprKind : uint8_t {
    column,   ///< An input column, or a parameter of an enclosing lambda.
    constant, ///< A literal, or a deterministic call whose arguments were all constant.
    call,
    lambda,
    opaque, ///< What cannot be computed: an unknown function, a call over one, or a subquery.
};

/// A typed expression. It never changes, so threads may share it.
///
/// Operators are calls under ClickHouse's function names (plus, equals, and, in, like), and aliases are replaced by
/// the function's own name. The right side of IN is one constant: a Tuple or an Array of the members, or a single
/// value. The forms of CAST are CAST(x, 'Type'), and a subcolumn such as t.a or n.null is getSubcolumn(t, 'a').
struct Expr {
    ExprKind kind = ExprKind::constant;
    /// As ClickHouse infers it; of a lambda, its body's. Null only for an opaque node.
    TypePtr type;
    /// Equal names mean equal expressions. A column's is its plain name.
    std::string name;

    std::string function;                ///< Call, opaque.
    std::vector<ExprPtr> arguments;      ///< Call, opaque. Of a lambda, the body alone.
    ColumnPtr value;                     ///< Constant: one row.
    std::vector<std::string> parameters; ///< Lambda.
    std::string obstacle;                ///< Opaque: why it cannot be computed, naming the function.
    /// False if the tree holds now(), today(), rand() or the like. The first two still fold to constants.
    bool deterministic = true;

    std::shared_ptr<const BoundFunction> bound; ///< Call.

    [[nodiscard]] bool is_call(std::string_view of) const { return kind == ExprKind::call && function == of; }
};

struct Scope {
    /// What a name stands for: column_expr(...), an ALIAS column's expression, or null if there is no such name.
    std::function<ExprPtr(const std::string& name)> find;
    ExprContext context;
    /// Makes opaque nodes where binding would otherwise be refused.
    bool allow_opaque = false;
};

/// A scope of exactly these columns.
Scope scope_of(const std::vector<NameAndType>& columns, ExprContext context = {});

/// Throws a usage Error for an unknown column or wrong arguments. Refuses, by name, an unknown function and
/// argument types for which the exact result cannot be computed.
ExprPtr bind_expression(const Ast& ast, const Scope& scope);
/// Parses `sql` first.
ExprPtr bind_expression(std::string_view sql, const Scope& scope);

ExprPtr column_expr(std::string name, TypePtr type);
ExprPtr constant_expr(Column one_row);
/// Binds and folds one call. Uses the scope's context and `allow_opaque`.
ExprPtr call_expr(std::string_view function, std::vector<ExprPtr> arguments, const Scope& scope);
/// `value` itself if it already has the type.
ExprPtr cast_expr(ExprPtr value, const TypePtr& type, const ExprContext& context);

/// The input columns, each once, in order of first use.
std::vector<NameAndType> required_columns(const Expr& expr);

/// `block.rows` rows of `expr.type`. A bare column is returned as it is. The block has every required column.
/// Throws where ClickHouse would (a division by zero, text that does not parse), and refuses an opaque node.
ColumnPtr evaluate(const Expr& expr, const Block& block);

/// A call whose one non-constant argument is replaced by `values`, of that argument's type (LowCardinality and
/// Nullable may be missing). The result has the call's type.
Column apply_call(const Expr& call, const Column& values);

/// A byte for each row: 1 where a condition's value is neither zero nor NULL.
Buffer<uint8_t> true_rows(const Column& condition);

struct Monotonicity {
    bool monotonic = false; ///< On the range asked about.
    bool increasing = true;
    bool always = false; ///< On every range.
    bool strict = false; ///< Different arguments give different results.
};

/// One end of a range: a row of the argument's type, or no column for an unbounded end or NULL.
struct RangeEnd {
    const Column* column = nullptr;
    size_t row = 0;
};

/// Whether ClickHouse ever asks this call, which has one non-constant argument, about its monotonicity.
bool has_monotonicity(const Expr& call);
/// What ClickHouse holds true of such a call between two values of that argument, which can be less than is true.
Monotonicity monotonicity(const Expr& call, RangeEnd left = {}, RangeEnd right = {});
/// Whether ClickHouse holds that the call maps different arguments to different results.
bool is_injective(const Expr& call);

/// The names of all functions, without their aliases, sorted.
std::vector<std::string> function_names();

} // namespace parts
