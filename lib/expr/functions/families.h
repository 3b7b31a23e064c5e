#pragma once

#include "lib/expr/calendar.h"
#include "lib/expr/function.h"

namespace parts {

Functions arithmetic_functions();
Functions comparison_functions();
Functions conditional_functions();
Functions conversion_functions();
Functions date_part_functions();
Functions date_arithmetic_functions();
Functions tuple_functions();
Functions hash_functions();
Functions string_functions();
Functions search_functions();
Functions array_functions();
Functions lambda_functions();
Functions math_functions();
Functions date_rounding_functions();
Functions date_text_functions();
Functions url_functions();
Functions json_functions();
Functions encoding_functions();
Functions transcendental_functions();
Functions state_functions();
Functions json_path_functions();
Functions date_parsing_functions();
Functions unicode_functions();

/// Requires argument `i` to be an Interval.
TimeUnit interval_unit(const Call& call, size_t i);
/// `time + interval`, `interval + time` or `time - interval`.
BoundFunction bind_interval_shift(const Call& call, int64_t sign);
/// ClickHouse's rule for a conversion; empty if it has none.
MonotonicityRule conversion_monotonicity(const TypePtr& from, const TypePtr& to);

BoundFunction bind_array_concat(const Call& call);

/// Reorders or removes `items`, which start as the positions of the items of row `i`.
using ItemChoice = std::function<void(const Operands& in, size_t i, RowList& items)>;
/// A function that gives the chosen items of argument `source`, an Array or a Map of `type`.
BoundFunction choose_items(const TypePtr& type, size_t source, ItemChoice choose);
/// The part of `size` items that the second and the optional third argument select, as in substring.
std::pair<size_t, size_t> slice_bounds(size_t size, const Operands& in, size_t i);

inline TypePtr flag_type() {
    return simple_type(TypeId::UInt8);
}
inline TypePtr count_type() {
    return simple_type(TypeId::UInt64);
}
inline TypePtr string_type() {
    return simple_type(TypeId::String);
}
inline TypePtr double_type() {
    return simple_type(TypeId::Float64);
}

/// A function whose row i stores `compute(operands, i)`.
template <class Compute>
BoundFunction integer_function(const TypePtr& type, Compute compute) {
    return {type, [type, compute](const Operands& in) {
                return generate_integers(in.rows, type, [&](size_t i) { return compute(in, i); });
            }};
}

/// A function whose row i is the String that `write(operands, i, bytes)` appends.
template <class Write>
BoundFunction string_function(Write write) {
    return {string_type(), [write](const Operands& in) {
                return generate_strings(in.rows, [&](size_t i, Bytes& out) { write(in, i, out); });
            }};
}

/// A function whose row i is the Array of what `add(operands, i, items)` appends.
template <class Add>
BoundFunction array_function(const TypePtr& item_type, Add add) {
    return {array_type(item_type), [type = array_type(item_type), add](const Operands& in) {
                Column out(type);
                for (size_t i = 0; i < in.rows; ++i) {
                    add(in, i, out.children.front());
                    out.offsets.push_back(out.children.front().size());
                }
                return out;
            }};
}

/// Value i of an integer operand. A UInt64 past the range of Int64 becomes the greatest Int64.
inline int64_t count_at(const Operand& operand, size_t i) {
    const int64_t value = integer_at(*operand.column, operand.row(i));
    return value < 0 && operand.type().id == TypeId::UInt64 ? INT64_MAX : value;
}

/// Refuses to build one value of more than 2^27 bytes or items.
void check_value_size(uint64_t count, uint64_t each = 1);

inline BoundFunction injective(BoundFunction function) {
    function.injective = true;
    return function;
}

inline Binder injective(Binder bind) {
    return [bind = std::move(bind)](const Call& call) { return injective(bind(call)); };
}

/// Of a function that never decreases, but that ClickHouse does not follow into a key's own expression.
inline Monotonicity increasing_but_not_always(RangeEnd /*left*/, RangeEnd /*right*/) {
    return {.monotonic = true};
}

inline BoundFunction monotonic(BoundFunction function, MonotonicityRule rule = always_increasing) {
    function.monotonicity = std::move(rule);
    return function;
}

} // namespace parts
