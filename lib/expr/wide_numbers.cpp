#include "lib/expr/wide_numbers.h"

#include "formats/base/error.h"
#include "formats/base/wide_integer.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace parts {
namespace {

Int512 big_power_of_ten(uint32_t exponent) {
    Int512 power = Int512::of(1);
    for (; exponent > 0; --exponent)
        power = power * Int512::of(10);
    return power;
}

Int512 load_big(const Column& column, size_t row) {
    return Int512::load(column.bytes_at(row), column.type->stored_signed());
}

/// Appends the low bytes. False if they do not hold the value.
bool store_big(const Int512& value, Column& out) {
    const std::string_view bytes = value.low_bytes(out.type->width);
    put_bytes(out.data, bytes);
    return Int512::load(bytes, out.type->stored_signed()) == value;
}

[[noreturn]] void throw_overflow(const Type& type) {
    throw Error::usage("a value is too large for " + type.name);
}

Int512 big_operation(Arithmetic operation, const Int512& a, const Int512& b, size_t bits) {
    const bool divides = operation >= Arithmetic::divide && operation <= Arithmetic::modulo;
    if (divides && b.is_zero())
        throw_division_by_zero();
    switch (operation) {
    case Arithmetic::plus: return a + b;
    case Arithmetic::minus: return a - b;
    case Arithmetic::multiply: return a * b;
    case Arithmetic::divide:
    case Arithmetic::int_div: return a / b;
    case Arithmetic::modulo: return a % b;
    case Arithmetic::bit_and: return a.bitwise(b, std::bit_and());
    case Arithmetic::bit_or: return a.bitwise(b, std::bit_or());
    case Arithmetic::bit_xor: return a.bitwise(b, std::bit_xor());
    default: break;
    }
    if (b.is_negative() || b >= Int512::of(static_cast<int64_t>(bits)))
        return {};
    return operation == Arithmetic::shift_left ? a << b.words[0] : a >> b.words[0];
}

bool rounds_away(const Int512& quotient, const Int512& rest, const Int512& unit, Rounding rounding) {
    const Int512 twice = rest.magnitude() << 1;
    switch (rounding) {
    case Rounding::half_up: return twice >= unit;
    case Rounding::half_even: return twice > unit || (twice == unit && quotient.words[0] % 2 != 0);
    case Rounding::floor: return rest.is_negative();
    case Rounding::ceil: return rest > Int512{};
    default: return false;
    }
}

} // namespace

void throw_division_by_zero() {
    throw Error::usage("division by zero");
}

Column wide_arithmetic(Arithmetic operation, const Operand& a, const Operand& b, const TypePtr& type) {
    const uint32_t scale = std::max(a.type().scale, b.type().scale);
    Int512 a_unit = big_power_of_ten(scale - a.type().scale);
    Int512 b_unit = big_power_of_ten(scale - b.type().scale);
    if (operation == Arithmetic::multiply || operation == Arithmetic::divide) {
        a_unit = big_power_of_ten(operation == Arithmetic::divide ? type->scale + b.type().scale - a.type().scale : 0);
        b_unit = Int512::of(1);
    }
    const bool checked = type->id == TypeId::Decimal && type->width <= 8;
    Column out(type);
    for (size_t i = 0; i < a.rows; ++i) {
        const Int512 left = load_big(*a.column, a.row(i)) * a_unit;
        const Int512 right = load_big(*b.column, b.row(i)) * b_unit;
        if (!store_big(big_operation(operation, left, right, 8 * type->width), out) && checked)
            throw_overflow(*type);
    }
    return out;
}

Integers wide_compare(const Operand& a, const Operand& b) {
    const Int512 a_unit = big_power_of_ten(b.type().scale);
    const Int512 b_unit = big_power_of_ten(a.type().scale);
    Integers order(a.rows);
    for (size_t i = 0; i < a.rows; ++i) {
        const Int512 left = load_big(*a.column, a.row(i)) * a_unit;
        const Int512 right = load_big(*b.column, b.row(i)) * b_unit;
        order[i] = static_cast<int>(left > right) - static_cast<int>(left < right);
    }
    return order;
}

Column wide_convert(const Column& from, const TypePtr& to) {
    const uint32_t shared = std::min(from.type->scale, to->scale);
    const Int512 multiplier = big_power_of_ten(to->scale - shared);
    const Int512 divisor = big_power_of_ten(from.type->scale - shared);
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row)
        if (!store_big(load_big(from, row) * multiplier / divisor, out) && !to->is_integer())
            throw_overflow(*to);
    return out;
}

Column wide_round(const Column& from, int64_t digits, Rounding rounding) {
    const Int512 unit = big_power_of_ten(static_cast<uint32_t>(std::clamp<int64_t>(from.type->scale - digits, 0, 80)));
    const Int512 limit = Int512::of(1) << (8 * from.type->width - (from.type->stored_signed() ? 1 : 0));
    Column out(from.type);
    for (size_t row = 0; row < from.size(); ++row) {
        const Int512 value = load_big(from, row);
        const bool only_shrinks = rounding == Rounding::trunc || (rounding == Rounding::floor && !value.is_negative());
        if (!only_shrinks && value.magnitude() + unit >= limit)
            throw Error::refused("rounding a value this close to the limits of " + from.type->name +
                                 " is not supported");
        Int512 quotient = value / unit;
        if (rounds_away(quotient, value % unit, unit, rounding))
            quotient += Int512::of(value.is_negative() ? -1 : 1);
        store_big(quotient * unit, out);
    }
    return out;
}

Doubles wide_to_doubles(const Column& from) {
    const double unit = big_power_of_ten(from.type->scale).to_double();
    Doubles out(from.size());
    for (size_t row = 0; row < out.size(); ++row)
        out[row] = load_big(from, row).to_double() / unit;
    return out;
}

Column wide_from_doubles(std::span<const double> values, const TypePtr& to, bool single) {
    const double unit = big_power_of_ten(to->scale).to_double();
    Column out(to);
    for (const double value : values) {
        const double scaled = single ? static_cast<float>(value) * static_cast<float>(unit) : value * unit;
        if (!(std::abs(scaled) < 0x1p300) || (!store_big(Int512::from_double(scaled), out) && !to->is_integer()))
            throw_overflow(*to);
    }
    return out;
}

void write_wide_digits(const Column& column, size_t row, Bytes& out) {
    put_bytes(out, load_big(column, row).to_string());
}

bool read_wide_digits(std::string_view digits, bool negative, Column& out) {
    Int512 value;
    for (const char digit : digits)
        value = value * Int512::of(10) + Int512::of(digit - '0');
    return store_big(negative ? -value : value, out) && digits.size() < 150;
}

} // namespace parts
