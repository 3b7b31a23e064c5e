#include "lib/expr/functions/families.h"
#include "lib/expr/wide_numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace parts {
namespace {

template <class Float>
Float round_whole(Float value, Rounding rounding) {
    switch (rounding) {
    case Rounding::floor: return std::floor(value);
    case Rounding::ceil: return std::ceil(value);
    case Rounding::trunc: return std::trunc(value);
    default: return std::nearbyint(value);
    }
}

/// Scales in the type's own precision, as ClickHouse does.
template <class Float>
Column round_floats(Column column, int64_t digits, Rounding rounding) {
    const auto unit = static_cast<Float>(power_of_ten(static_cast<uint32_t>(std::abs(digits))));
    for (Float& value : std::span(reinterpret_cast<Float*>(column.data.data()), column.size()))
        value = digits >= 0 ? round_whole(value * unit, rounding) / unit : round_whole(value / unit, rounding) * unit;
    return column;
}

Binder rounder(Rounding rounding) {
    return [rounding](const Call& call) {
        const int64_t digits = call.integer_or(1, 0);
        call.require(call[0].is_number() && call[0].id != TypeId::BFloat16 && digits >= -18 && digits <= 18);
        return monotonic({call.types[0], [=](const Operands& in) {
                              const ColumnPtr values = in[0].full();
                              if (values->type->id == TypeId::Float64)
                                  return round_floats<double>(*values, digits, rounding);
                              if (values->type->id == TypeId::Float32)
                                  return round_floats<float>(*values, digits, rounding);
                              return digits >= values->type->scale ? *values : wide_round(*values, digits, rounding);
                          }});
    };
}

Binder float_test(bool (*test)(double)) {
    return [test](const Call& call) -> BoundFunction {
        call.require(is_native_number(call[0]));
        return {flag_type(), [test](const Operands& in) {
                    const Doubles values = doubles(in[0]);
                    return generate_integers(in.rows, flag_type(), [&](size_t i) { return test(values[i]); });
                }};
    };
}

BoundFunction bind_bit_count(const Call& call) {
    call.require(is_native_number(call[0]));
    return integer_function(flag_type(), [](const Operands& in, size_t i) {
        int count = 0;
        for (const char byte : in[0].text(i))
            count += std::popcount(static_cast<uint8_t>(byte));
        return count;
    });
}

BoundFunction bind_round_to_power_of_two(const Call& call) {
    call.require_integers(0);
    return integer_function(call.types[0], [](const Operands& in, size_t i) {
        return count_at(in[0], i) <= 0 ? 0
                                       : std::bit_floor(static_cast<uint64_t>(integer_at(*in[0].column, in[0].row(i))));
    });
}

/// Interleaves the low bits of the arguments.
BoundFunction bind_morton_encode(const Call& call) {
    call.require(std::ranges::all_of(
        call.types, [](const TypePtr& type) { return type->is_unsigned_integer() && type->width <= 8; }));
    return integer_function(count_type(), [](const Operands& in, size_t i) {
        uint64_t code = 0;
        for (size_t axis = 0; axis < in.size(); ++axis) {
            const auto value = static_cast<uint64_t>(integer_at(*in[axis].column, in[axis].row(i)));
            for (size_t bit = 0; bit < 64 / in.size(); ++bit)
                code |= (value >> bit & 1) << (bit * in.size() + axis);
        }
        return code;
    });
}

} // namespace

Functions math_functions() {
    return {
        {"round", 1, 2, rounder(Rounding::half_up), any_case},
        {"roundBankers", 1, 2, rounder(Rounding::half_even)},
        {"floor", 1, 2, rounder(Rounding::floor), any_case},
        {"ceil", 1, 2, rounder(Rounding::ceil), any_case, {"ceiling"}},
        {"trunc", 1, 2, rounder(Rounding::trunc), any_case, {"truncate"}},
        {"roundToExp2", 1, 1,
         [](const Call& call) { return monotonic(bind_round_to_power_of_two(call), increasing_but_not_always); }},
        {"roundDown", 2, 2,
         formula("CAST(arrayMax(arrayFilter(at -> at <= _1 OR at = arrayMin(_2), _2)), toTypeName([_1, _2[1]][1]))")},
        {"isNaN", 1, 1, float_test([](double x) { return std::isnan(x); })},
        {"isFinite", 1, 1, float_test([](double x) { return std::isfinite(x); })},
        {"isInfinite", 1, 1, float_test([](double x) { return std::isinf(x); })},
        {"ifNotFinite", 2, 2, formula("if(isFinite(_1), _1, _2)")},
        {"mortonEncode", 1, 8, bind_morton_encode},
        {"bitHammingDistance", 2, 2, formula("bitCount(bitXor(_1, _2))")},
        {"roundDuration", 1, 1,
         formula("toUInt16(roundDown(_1, [0, 1, 10, 30, 60, 120, 180, 240, 300, 600, 1200, 1800, 3600, 7200, 18000, "
                 "36000]))")},
        {"clamp", 3, 3, formula("least(greatest(_1, _2), _3)")},
        {"bitCount", 1, 1, bind_bit_count},
    };
}

} // namespace parts
