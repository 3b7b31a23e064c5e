#include "lib/expr/wide_numbers.h"

#include "formats/base/error.h"

#include <boost/multiprecision/cpp_int.hpp>

#include <cmath>

namespace parts {
namespace {

/// Sign and magnitude, with room for the product of any two stored values.
using BigNumber = boost::multiprecision::int512_t;

BigNumber big_power_of_ten(uint32_t exponent) {
    return boost::multiprecision::pow(BigNumber(10), exponent);
}

BigNumber load_big(const Column& column, size_t row) {
    const Type& type = *column.type;
    if (type.width <= 8) {
        const int64_t value = integer_at(column, row);
        return type.stored_signed() ? BigNumber(value) : BigNumber(static_cast<uint64_t>(value));
    }
    const std::string_view bytes = column.bytes_at(row);
    BigNumber value;
    for (size_t end = bytes.size(); end > 0; end -= 8)
        value = value << 64 | load<uint64_t>(bytes.data() + end - 8);
    if (type.stored_signed() && static_cast<int8_t>(bytes.back()) < 0)
        value -= BigNumber(1) << (8 * type.width);
    return value;
}

/// Appends the low bytes of the two's complement. False if they do not hold the value.
bool store_big(const BigNumber& value, Column& out) {
    const bool negative = value < 0;
    BigNumber bits = negative ? BigNumber(-value - 1) : value;
    const size_t width = out.type->width;
    const bool is_signed = out.type->stored_signed();
    const bool fits = (is_signed || !negative) && (bits >> (8 * width - (is_signed ? 1 : 0))) == 0;
    char* bytes = out.data.extend(width);
    for (size_t at = 0; at < width; at += 8, bits >>= 64) {
        const auto word = static_cast<uint64_t>(bits & ~uint64_t{0});
        store(bytes + at, negative ? ~word : word); // Buffers are padded.
    }
    return fits;
}

[[noreturn]] void throw_overflow(const Type& type) {
    throw Error::usage("a value is too large for " + type.name);
}

BigNumber big_operation(Arithmetic operation, const BigNumber& a, const BigNumber& b, size_t bits) {
    const bool divides = operation >= Arithmetic::divide && operation <= Arithmetic::modulo;
    if (divides && b == 0)
        throw_division_by_zero();
    switch (operation) {
    case Arithmetic::plus: return a + b;
    case Arithmetic::minus: return a - b;
    case Arithmetic::multiply: return a * b;
    case Arithmetic::divide:
    case Arithmetic::int_div: return a / b;
    case Arithmetic::modulo: return a % b;
    case Arithmetic::bit_and: return a & b;
    case Arithmetic::bit_or: return a | b;
    case Arithmetic::bit_xor: return a ^ b;
    case Arithmetic::shift_left: return b < 0 || b >= bits ? 0 : a * (BigNumber(1) << static_cast<size_t>(b));
    default: return b < 0 || b >= bits ? 0 : a >> static_cast<size_t>(b);
    }
}

bool rounds_away(const BigNumber& quotient, const BigNumber& rest, const BigNumber& unit, Rounding rounding) {
    const BigNumber twice = abs(rest) * 2;
    switch (rounding) {
    case Rounding::half_up: return twice >= unit;
    case Rounding::half_even: return twice > unit || (twice == unit && quotient % 2 != 0);
    case Rounding::floor: return rest < 0;
    case Rounding::ceil: return rest > 0;
    default: return false;
    }
}

} // namespace

void throw_division_by_zero() {
    throw Error::usage("division by zero");
}

Column wide_arithmetic(Arithmetic operation, const Operand& a, const Operand& b, const TypePtr& type) {
    const uint32_t scale = std::max(a.type().scale, b.type().scale);
    BigNumber a_unit = big_power_of_ten(scale - a.type().scale);
    BigNumber b_unit = big_power_of_ten(scale - b.type().scale);
    if (operation == Arithmetic::multiply || operation == Arithmetic::divide) {
        a_unit = big_power_of_ten(operation == Arithmetic::divide ? type->scale + b.type().scale - a.type().scale : 0);
        b_unit = 1;
    }
    const bool checked = type->id == TypeId::Decimal && type->width <= 8;
    Column out(type);
    for (size_t i = 0; i < a.rows; ++i) {
        const BigNumber left = load_big(*a.column, a.row(i)) * a_unit;
        const BigNumber right = load_big(*b.column, b.row(i)) * b_unit;
        if (!store_big(big_operation(operation, left, right, 8 * type->width), out) && checked)
            throw_overflow(*type);
    }
    return out;
}

Integers wide_compare(const Operand& a, const Operand& b) {
    const BigNumber a_unit = big_power_of_ten(b.type().scale);
    const BigNumber b_unit = big_power_of_ten(a.type().scale);
    Integers order(a.rows);
    for (size_t i = 0; i < a.rows; ++i) {
        const BigNumber left = load_big(*a.column, a.row(i)) * a_unit;
        order[i] = std::clamp(left.compare(load_big(*b.column, b.row(i)) * b_unit), -1, 1);
    }
    return order;
}

Column wide_convert(const Column& from, const TypePtr& to) {
    const uint32_t shared = std::min(from.type->scale, to->scale);
    const BigNumber multiplier = big_power_of_ten(to->scale - shared);
    const BigNumber divisor = big_power_of_ten(from.type->scale - shared);
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row)
        if (!store_big(load_big(from, row) * multiplier / divisor, out) && !to->is_integer())
            throw_overflow(*to);
    return out;
}

Column wide_round(const Column& from, int64_t digits, Rounding rounding) {
    const BigNumber unit =
        big_power_of_ten(static_cast<uint32_t>(std::clamp<int64_t>(from.type->scale - digits, 0, 80)));
    const BigNumber limit = BigNumber(1) << (8 * from.type->width - (from.type->stored_signed() ? 1 : 0));
    Column out(from.type);
    for (size_t row = 0; row < from.size(); ++row) {
        const BigNumber value = load_big(from, row);
        const bool only_shrinks = rounding == Rounding::trunc || (rounding == Rounding::floor && value >= 0);
        if (!only_shrinks && abs(value) + unit >= limit)
            throw Error::refused("rounding a value this close to the limits of " + from.type->name +
                                 " is not supported");
        BigNumber quotient = value / unit;
        if (rounds_away(quotient, value % unit, unit, rounding))
            quotient += value.sign();
        store_big(quotient * unit, out);
    }
    return out;
}

Doubles wide_to_doubles(const Column& from) {
    const auto unit = static_cast<double>(big_power_of_ten(from.type->scale));
    Doubles out(from.size());
    for (size_t row = 0; row < out.size(); ++row)
        out[row] = static_cast<double>(load_big(from, row)) / unit;
    return out;
}

Column wide_from_doubles(std::span<const double> values, const TypePtr& to, bool single) {
    const auto unit = static_cast<double>(big_power_of_ten(to->scale));
    Column out(to);
    for (const double value : values) {
        const double scaled = single ? static_cast<float>(value) * static_cast<float>(unit) : value * unit;
        if (!(std::abs(scaled) < 0x1p300) || (!store_big(BigNumber(scaled), out) && !to->is_integer()))
            throw_overflow(*to);
    }
    return out;
}

void write_wide_digits(const Column& column, size_t row, Bytes& out) {
    put_bytes(out, load_big(column, row).str());
}

bool read_wide_digits(std::string_view digits, bool negative, Column& out) {
    BigNumber value;
    for (const char digit : digits)
        value = value * 10 + (digit - '0');
    return store_big(negative ? BigNumber(-value) : value, out) && digits.size() < 150;
}

} // namespace parts
