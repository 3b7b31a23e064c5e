#include "lib/expr/calendar.h"
#include "lib/expr/cast.h"
#include "lib/expr/compare.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/wide_numbers.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

bool is_signed_number(const Type& type) {
    return type.stored_signed() || type.is_float();
}

size_t next_width(size_t width) {
    return width < 8 ? 2 * width : width;
}

TypePtr decimal_result(Arithmetic operation, const Call& call) {
    const Type& a = call[0];
    const Type& b = call[1];
    call.require(operation <= Arithmetic::divide);
    if (a.is_float() || b.is_float())
        return double_type();
    const size_t width = std::max(a.is_integer() ? 0 : a.width, b.is_integer() ? 0 : b.width);
    if (operation == Arithmetic::multiply)
        return decimal_of_width(width, a.scale + b.scale);
    return decimal_of_width(width,
                            operation == Arithmetic::divide && !a.is_integer() ? a.scale : std::max(a.scale, b.scale));
}

TypePtr date_result(Arithmetic operation, const Call& call) {
    const bool date_first = is_date_or_time(call[0]);
    const TypePtr& date = call.types[date_first ? 0 : 1];
    const Type& other = call[date_first ? 1 : 0];
    if (operation == Arithmetic::minus && date->id == other.id && date->id != TypeId::DateTime64)
        return simple_type(TypeId::Int32);
    if (operation == Arithmetic::minus && is_date_time(*date) && is_date_time(other))
        return decimal_of_width(8, std::max(date->scale, other.scale));
    call.require(other.is_integer() && other.width <= 8);
    call.require(operation == Arithmetic::plus || (operation == Arithmetic::minus && date_first));
    return date;
}

TypePtr arithmetic_result(Arithmetic operation, const Call& call) {
    const Type& a = call[0];
    const Type& b = call[1];
    const bool divides_date = (a.id == TypeId::Date || a.id == TypeId::DateTime) && operation == Arithmetic::modulo;
    if ((is_date_or_time(a) || is_date_or_time(b)) && !divides_date)
        return date_result(operation, call);
    call.require((a.is_number() || a.id == TypeId::IPv4 || divides_date) && (b.is_number() || b.id == TypeId::IPv4));
    call.require(a.id != TypeId::BFloat16 && b.id != TypeId::BFloat16);
    if (a.id == TypeId::Decimal || b.id == TypeId::Decimal)
        return decimal_result(operation, call);
    const bool any_signed = is_signed_number(a) || is_signed_number(b);
    const size_t width = std::max(a.width, b.width);
    if (operation == Arithmetic::int_div)
        return integer_type(any_signed, a.width);
    if (operation == Arithmetic::divide || a.is_float() || b.is_float()) {
        call.require(operation <= Arithmetic::modulo);
        return double_type();
    }
    if (operation == Arithmetic::modulo)
        return integer_type(a.stored_signed(), a.stored_signed() ? next_width(b.width) : b.width);
    if (operation > Arithmetic::modulo)
        return integer_type(any_signed, width);
    return integer_type(any_signed || operation == Arithmetic::minus, next_width(width));
}

template <class T, class Operation>
void combine_in_place(Buffer<T>& left, const Buffer<T>& right, Operation operation) {
    for (size_t i = 0; i < left.size(); ++i)
        left[i] = static_cast<T>(operation(left[i], right[i]));
}

Column float_arithmetic(Arithmetic operation, const Operands& in, const TypePtr& type) {
    Doubles a = doubles(in[0]);
    const Doubles b = doubles(in[1]);
    switch (operation) {
    case Arithmetic::plus: combine_in_place(a, b, std::plus()); break;
    case Arithmetic::minus: combine_in_place(a, b, std::minus()); break;
    case Arithmetic::multiply: combine_in_place(a, b, std::multiplies()); break;
    case Arithmetic::modulo:
        combine_in_place(a, b, [](double x, double y) { return x - std::trunc(x / y) * y; });
        break;
    default: combine_in_place(a, b, std::divides());
    }
    if (operation != Arithmetic::int_div)
        return from_doubles(a, type);
    const double limit = std::ldexp(1, static_cast<int>(8 * type->width - 1));
    if (!std::ranges::all_of(a, [limit](double quotient) { return std::abs(quotient) < limit; }))
        throw Error::usage("the result of intDiv does not fit " + type->name);
    return generate_integers(in.rows, type, [&](size_t i) { return a[i]; });
}

int64_t sign_extended(int64_t value, size_t width) {
    const size_t unused = 64 - 8 * width;
    return static_cast<int64_t>(static_cast<uint64_t>(value) << unused) >> unused;
}

void divide_in_place(Arithmetic operation, const Operands& in, Integers& a, Integers& b) {
    if (std::ranges::find(b, 0) != b.end())
        throw_division_by_zero();
    const Type& dividend = in[0].type();
    const Type& divisor = in[1].type();
    const bool quotient = operation == Arithmetic::int_div;
    const size_t width = std::max({dividend.width, divisor.width, size_t{4}});
    const auto forces_unsigned = [width](const Type& type) { return !type.stored_signed() && type.width == width; };
    const bool any_signed = dividend.stored_signed() || divisor.stored_signed();
    // The remainder follows C's conversions, while a quotient is signed if either side is.
    if (quotient ? !any_signed : forces_unsigned(dividend) || forces_unsigned(divisor)) {
        const uint64_t mask = ~uint64_t{0} >> (64 - 8 * width);
        return combine_in_place(a, b,
                                [=](uint64_t x, uint64_t y) { return quotient ? x / y : (x & mask) % (y & mask); });
    }
    const int64_t lowest = INT64_MIN >> (64 - 8 * dividend.width);
    combine_in_place(a, b, [&](int64_t x, int64_t y) {
        if (quotient) {
            x = sign_extended(x, dividend.width);
            y = dividend.width <= divisor.width ? sign_extended(y, divisor.width) : y;
        }
        if (x == lowest && y == -1)
            throw Error::usage("the lowest " + dividend.name + " cannot be divided by -1");
        return quotient ? x / y : x % y;
    });
}

Column integer_arithmetic(Arithmetic operation, const Operands& in, const TypePtr& type) {
    Integers a = integers(in[0]);
    Integers b = integers(in[1]);
    const uint64_t bits = 8 * in[0].type().width;
    const auto as_result = [&](int64_t x) { return type->stored_signed() ? sign_extended(x, type->width) : x; };
    switch (operation) {
    case Arithmetic::plus: combine_in_place(a, b, std::plus<uint64_t>()); break;
    case Arithmetic::minus: combine_in_place(a, b, std::minus<uint64_t>()); break;
    case Arithmetic::multiply: combine_in_place(a, b, std::multiplies<uint64_t>()); break;
    case Arithmetic::bit_and: combine_in_place(a, b, std::bit_and()); break;
    case Arithmetic::bit_or: combine_in_place(a, b, std::bit_or()); break;
    case Arithmetic::bit_xor: combine_in_place(a, b, std::bit_xor()); break;
    case Arithmetic::shift_left:
        combine_in_place(a, b, [=](uint64_t x, uint64_t y) { return y >= bits ? 0 : x << y; });
        break;
    case Arithmetic::shift_right:
        combine_in_place(a, b, [&](int64_t x, uint64_t y) -> uint64_t {
            if (y >= bits)
                return 0;
            return type->stored_signed() ? static_cast<uint64_t>(as_result(x) >> y) : static_cast<uint64_t>(x) >> y;
        });
        break;
    default: divide_in_place(operation, in, a, b);
    }
    return from_integers(a, type);
}

Kernel arithmetic_kernel(Arithmetic operation, const Call& call, const TypePtr& type) {
    if (type->is_float() || call[0].is_float() || call[1].is_float()) {
        call.require(type->width <= 8);
        return [=](const Operands& in) { return float_arithmetic(operation, in, type); };
    }
    if (type->id == TypeId::Decimal || type->scale != 0 || call[0].width > 8 || call[1].width > 8) {
        // How ClickHouse divides wide integers of unlike signs is not known here.
        const bool divides = operation == Arithmetic::int_div || operation == Arithmetic::modulo;
        call.require(!divides || call[0].stored_signed() == call[1].stored_signed() ||
                     (call[0].stored_signed() && call[0].width > call[1].width));
        return [=](const Operands& in) { return wide_arithmetic(operation, in[0], in[1], type); };
    }
    return [=](const Operands& in) { return integer_arithmetic(operation, in, type); };
}

Operand end_operand(RangeEnd end) {
    return Operand::of(slice(*end.column, end.row, end.row + 1));
}

int64_t sign_of(const Operand& number) {
    return compare_operands(number, Operand::of(integer_value(0, flag_type())))[0];
}

/// One side of the operation is a constant.
struct ArithmeticMonotonicity {
    Arithmetic operation;
    bool constant_first;
    Operand constant;
    BoundFunction function;

    [[nodiscard]] Operand apply(const Operand& value) const {
        Operands in;
        in.rows = 1;
        in.assign({constant_first ? constant : value, constant_first ? value : constant});
        return Operand::of(function.kernel(in));
    }

    /// A product may wrap any number of times, so the order of its ends proves nothing.
    [[nodiscard]] bool product_wraps(const Operand& value) const {
        const double exact = doubles(value)[0] * doubles(constant)[0];
        return std::abs(doubles(apply(value))[0] - exact) > std::abs(exact) / 1e9;
    }

    Monotonicity operator()(RangeEnd left, RangeEnd right) const {
        const int64_t sign = sign_of(constant);
        const bool divides = operation == Arithmetic::divide || operation == Arithmetic::int_div;
        if (divides && !constant_first)
            return {.monotonic = sign != 0, .increasing = sign >= 0, .always = sign != 0};
        if (left.column == nullptr || right.column == nullptr)
            return {};
        const Operand low = end_operand(left);
        const Operand high = end_operand(right);
        const int64_t order = compare_operands(low, high)[0];
        if (order == 0 || (sign == 0 && operation >= Arithmetic::multiply))
            return {.monotonic = true};
        if (divides)
            return {.monotonic = sign_of(low) * sign_of(high) == 1, .increasing = sign < 0};
        if (operation == Arithmetic::multiply)
            return {.monotonic = function.type->is_integer() && !product_wraps(low) && !product_wraps(high),
                    .increasing = sign > 0,
                    .strict = true};
        const bool increasing = operation == Arithmetic::plus || !constant_first;
        const bool keeps_order = (order == -1) == (compare_operands(apply(low), apply(high))[0] == -1);
        return {.monotonic = keeps_order == increasing, .increasing = increasing, .strict = keeps_order == increasing};
    }
};

BoundFunction bind_operation(Arithmetic operation, const Call& call) {
    if (operation <= Arithmetic::minus && (call[0].id == TypeId::Interval || call[1].id == TypeId::Interval))
        return bind_interval_shift(call, operation == Arithmetic::plus ? 1 : -1);
    const TypePtr type = arithmetic_result(operation, call);
    return {type, arithmetic_kernel(operation, call, type)};
}

Binder arithmetic(Arithmetic operation) {
    return [operation](const Call& call) {
        BoundFunction function = bind_operation(operation, call);
        const bool constant_first = call.constants[0] != nullptr;
        const Operand constant{call.constants[constant_first ? 0 : 1], 1, true};
        if (constant.column && operation <= Arithmetic::int_div)
            function.monotonicity = ArithmeticMonotonicity{operation, constant_first, constant, function};
        return function;
    };
}

/// `0 - value` or `-1 ^ value`, wrapped into `type`.
Column unary_arithmetic(Arithmetic operation, const Operand& value, const TypePtr& type) {
    Operands in;
    in.rows = value.rows;
    const Column left = integer_value(operation == Arithmetic::minus ? 0 : -1, simple_type(TypeId::Int8));
    in.assign({value.with(left), value});
    in[0].constant = true;
    return type->width > 8 ? wide_arithmetic(operation, in[0], in[1], type) : integer_arithmetic(operation, in, type);
}

BoundFunction bind_negate(const Call& call) {
    call.require(call[0].is_number() || call[0].id == TypeId::Interval);
    const TypePtr type = call[0].is_unsigned_integer() ? integer_type(true, next_width(call[0].width)) : call.types[0];
    const auto kernel = [type](const Operands& in) {
        if (!type->is_float())
            return unary_arithmetic(Arithmetic::minus, in[0], type);
        Doubles values = doubles(in[0]);
        std::ranges::transform(values, values.begin(), std::negate());
        return from_doubles(values, type);
    };
    const auto rule = [from = call.types[0]](RangeEnd left, RangeEnd right) {
        const bool unbounded = from->is_unsigned_integer() && (left.column == nullptr || right.column == nullptr);
        // The least value of a signed type is its own negation.
        const bool wraps = from->is_signed_integer() && from->width <= 8 && left.column != nullptr &&
                           integer_at(*left.column, left.row) == INT64_MIN >> (64 - 8 * from->width);
        return Monotonicity{.monotonic = !unbounded && !wraps, .increasing = false, .strict = true};
    };
    return {type, kernel, rule, true};
}

BoundFunction bind_sign(const Call& call) {
    return monotonic(bind_formula("toInt8(multiIf(_1 < 0, -1, _1 = 0, 0, 1))", call), increasing_but_not_always);
}

BoundFunction bind_abs(const Call& call) {
    call.require(call[0].is_number());
    const TypePtr type = call[0].is_integer() ? integer_type(false, call[0].width) : call.types[0];
    const bool is_signed = is_signed_number(call[0]);
    const auto rule = [is_signed](RangeEnd left, RangeEnd right) {
        const int64_t low = left.column != nullptr ? sign_of(end_operand(left)) : -1;
        const int64_t high = right.column != nullptr ? sign_of(end_operand(right)) : 1;
        return Monotonicity{
            .monotonic = low * high >= 0, .increasing = !is_signed || low > 0 || high > 0, .strict = true};
    };
    const std::string magnitude = call[0].is_float() ? "if(_1 <= 0, 0 - _1, _1)" : "if(_1 < 0, -_1, _1)";
    return monotonic(bind_formula(is_signed ? "CAST(" + magnitude + ", '" + type->name + "')" : "_1", call), rule);
}

/// What % means in a partition key: the result is no wider than the divisor.
BoundFunction bind_legacy_modulo(const Call& call) {
    if (!call[0].is_integer() || !call[1].is_integer())
        return bind_operation(Arithmetic::modulo, call);
    const TypePtr type = integer_type(call[0].stored_signed() || call[1].stored_signed(), call[1].width);
    return bind_formula("CAST(_1 % _2, '" + type->name + "')", call);
}

BoundFunction bind_bit_not(const Call& call) {
    call.require(call[0].is_integer());
    const TypePtr type = integer_type(call[0].stored_signed(), call[0].width);
    return injective({type, [type](const Operands& in) { return unary_arithmetic(Arithmetic::bit_xor, in[0], type); }});
}

/// The formula `sql`, as the type that `operation` gives.
Binder typed_like(Arithmetic operation, std::string sql) {
    return [operation, sql = std::move(sql)](const Call& call) {
        call.require_integers(0);
        return bind_formula("CAST(" + sql + ", '" + arithmetic_result(operation, call)->name + "')", call);
    };
}

BoundFunction bind_positive_modulo(const Call& call) {
    call.require_integers(0);
    return bind_formula("CAST(_1 % _2 + abs(_2) * (_1 % _2 < 0), '" + integer_type(false, call[1].width)->name + "')",
                        call);
}

} // namespace

Functions arithmetic_functions() {
    return {
        {"plus", 2, 2, arithmetic(Arithmetic::plus)},
        {"minus", 2, 2, arithmetic(Arithmetic::minus)},
        {"multiply", 2, 2, arithmetic(Arithmetic::multiply)},
        {"divide", 2, 2, arithmetic(Arithmetic::divide)},
        {"intDiv", 2, 2, arithmetic(Arithmetic::int_div)},
        {"modulo", 2, 2, arithmetic(Arithmetic::modulo), 0, {"mod"}},
        {"moduloLegacy", 2, 2, bind_legacy_modulo},
        {"bitAnd", 2, 2, arithmetic(Arithmetic::bit_and)},
        {"bitOr", 2, 2, arithmetic(Arithmetic::bit_or)},
        {"bitXor", 2, 2, arithmetic(Arithmetic::bit_xor)},
        {"bitShiftLeft", 2, 2, arithmetic(Arithmetic::shift_left)},
        {"bitShiftRight", 2, 2, arithmetic(Arithmetic::shift_right)},
        {"bitNot", 1, 1, bind_bit_not},
        {"negate", 1, 1, bind_negate},
        {"abs", 1, 1, bind_abs, any_case},
        {"positiveModulo", 2, 2, bind_positive_modulo, any_case, {"pmod", "positive_modulo"}},
        {"intDivOrZero", 2, 2, typed_like(Arithmetic::int_div, "intDiv(_1, bitOr(_2, _2 = 0)) * (_2 != 0)")},
        {"moduloOrZero", 2, 2, typed_like(Arithmetic::modulo, "_1 % bitOr(_2, _2 = 0)")},
        {"bitTest", 2, 2, formula("toUInt8(bitAnd(bitShiftRight(_1, _2), 1))")},
        {"sign", 1, 1, bind_sign, any_case},
    };
}

} // namespace parts
