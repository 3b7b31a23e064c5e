#pragma once

#include "formats/base/error.h"
#include "lib/expr/expression.h"
#include "lib/expr/operand.h"

// How a function is defined. Each family of functions lists its own in functions/.

namespace parts {

class TimeZone;

/// A batch of arguments. Unless the function's traits say otherwise, LowCardinality is gone at every depth, an outer
/// Nullable is gone, and so are the rows in which an argument is NULL.
struct Operands : std::vector<Operand> {
    size_t rows = 0;
};

using Kernel = std::function<Column(const Operands&)>;
using MonotonicityRule = std::function<Monotonicity(RangeEnd left, RangeEnd right)>;

enum Trait : uint8_t {
    sees_nulls = 1,           ///< Gets Nullable arguments as they are, and decides whether its result is Nullable.
    sees_low_cardinality = 2, ///< The same for LowCardinality.
    plain_result = 4,         ///< The result is never LowCardinality.
    short_circuit = 8,        ///< An argument may fail in rows that earlier arguments have decided.
    /// A first argument that is a lambda arrives as the Array of its results over the other arguments.
    takes_lambda = 16,
    any_case = 32,    ///< The name is recognized in any letter case.
    reads_clock = 64, ///< Not deterministic, but constant within a query.
    never_folded = 128,
};

/// A function made ready for particular argument types and constants.
struct BoundFunction {
    TypePtr type; ///< Of the kernel's result.
    Kernel kernel;
    MonotonicityRule monotonicity;
    bool injective = false;
    unsigned traits = 0;   ///< Copied from the Function.
    bool converts = false; ///< It is CAST, or a function named after its result type.
};

/// What is known of a call when it is bound. Types and constants are as the kernel will get them.
struct Call {
    std::string_view name;
    std::vector<TypePtr> types;
    std::vector<ColumnPtr> constants; ///< Null where the argument is not constant.
    ExprContext context;

    [[nodiscard]] size_t size() const { return types.size(); }
    const Type& operator[](size_t i) const { return *types[i]; }

    /// Refuses the call, naming it and its argument types, unless `supported`.
    void require(bool supported) const;
    /// Requires String or FixedString of arguments [0, count), as far as they are given.
    void require_strings(size_t count) const;
    /// Requires integers of the arguments from `first` on.
    void require_integers(size_t first) const;
    /// A required constant.
    [[nodiscard]] std::string text(size_t i) const;
    [[nodiscard]] int64_t integer(size_t i) const;
    [[nodiscard]] int64_t integer_or(size_t i, int64_t absent) const { return i < size() ? integer(i) : absent; }
    /// The zone that optional argument `i` names, else that of the first argument; empty for the server's.
    [[nodiscard]] std::string zone_name(size_t i) const;
    [[nodiscard]] const TimeZone& zone(size_t i) const;
};

using Binder = std::function<BoundFunction(const Call&)>;
constexpr size_t any_number = ~size_t{0};

struct Function {
    std::string name;
    size_t min_arguments = 0;
    size_t max_arguments = 0;
    Binder bind;
    unsigned traits = 0;
    std::vector<std::string_view> aliases; ///< Recognized in any letter case.
};

using Functions = std::vector<Function>;

/// Null if there is no such function.
const Function* find_function(std::string_view name);

/// The function that a SQL expression computes from arguments named _1, _2 and so on.
BoundFunction bind_formula(std::string_view sql, const Call& call);
Binder formula(std::string sql);

/// A function that gives the only row of `value`, whatever its arguments.
BoundFunction constant_function(Column value);

/// The rule of a function that never decreases.
Monotonicity always_increasing(RangeEnd left, RangeEnd right);

/// The columns that a lambda's parameters run over: the items of each Array, or a Map's keys and values.
std::vector<ColumnPtr> lambda_inputs(const std::vector<ColumnPtr>& containers, size_t parameters);

/// Runs a call's kernel, dealing with LowCardinality and NULL as its traits say.
Column run_call(const Expr& call, const Operands& operands);

} // namespace parts
