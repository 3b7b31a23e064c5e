#pragma once

#include "lib/expr/operand.h"

// Decimals and integers of any width, computed exactly. An integer counts as a Decimal of scale 0.

namespace parts {

// clang-format off
enum class Arithmetic : uint8_t {
    plus, minus, multiply, divide, int_div, modulo, bit_and, bit_or, bit_xor, shift_left, shift_right,
};
// clang-format on

enum class Rounding : uint8_t { half_up, half_even, floor, ceil, trunc };

/// Integers wrap. A Decimal of up to 64 bits that overflows is an Error, as is a division by zero.
Column wide_arithmetic(Arithmetic operation, const Operand& a, const Operand& b, const TypePtr& type);
/// -1, 0 or 1 for each row.
Integers wide_compare(const Operand& a, const Operand& b);
/// Drops the digits that `to` has no place for. Integers wrap; a Decimal that overflows is an Error.
Column wide_convert(const Column& from, const TypePtr& to);
/// Keeps `digits` decimal places, which may be negative.
Column wide_round(const Column& from, int64_t digits, Rounding rounding);

Doubles wide_to_doubles(const Column& from);
/// With `single`, scales in the precision of a Float32.
Column wide_from_doubles(std::span<const double> values, const TypePtr& to, bool single);

/// Appends the digits of the stored integer, with its sign but no decimal point.
void write_wide_digits(const Column& column, size_t row, Bytes& out);
/// Appends the stored integer with these digits. False if it had to wrap.
bool read_wide_digits(std::string_view digits, bool negative, Column& out);

[[noreturn]] void throw_division_by_zero();

} // namespace parts
