#pragma once

#include "formats/column/column.h"

// What kernels compute on. Numbers are widened to int64_t or double, so that a kernel is written once.

namespace parts {

/// `rows` values: a whole column, or the only row of a constant.
struct Operand {
    ColumnPtr column;
    size_t rows = 0;
    bool constant = false;

    /// Does not own `column`.
    static Operand over(const Column& column);
    static Operand of(Column column);

    [[nodiscard]] const Type& type() const { return *column->type; }
    /// Where value `i` is in `column`.
    [[nodiscard]] size_t row(size_t i) const { return constant ? 0 : i; }
    [[nodiscard]] std::string_view text(size_t i) const { return column->bytes_at(row(i)); }
    /// Of an Array or Map: the items of value `i` are [begin(i), end(i)) of `items()`.
    [[nodiscard]] size_t begin(size_t i) const { return column->offsets[row(i)]; }
    [[nodiscard]] size_t end(size_t i) const { return column->offsets[row(i) + 1]; }
    [[nodiscard]] const Column& items() const { return column->children.front(); }
    /// A Tuple's element, or the values of a Nullable.
    [[nodiscard]] Operand child(size_t index) const;
    /// With a row for every value.
    [[nodiscard]] ColumnPtr full() const;
    /// The same number of values, now held in `converted`.
    [[nodiscard]] Operand with(Column converted) const;
};

using Integers = Buffer<int64_t>;
using Doubles = Buffer<double>;
using RowList = Buffer<uint32_t>;

/// The low 64 bits of what a fixed type stores; floats are truncated.
int64_t integer_at(const Column& column, size_t row);
Integers integers(const Operand& operand);
/// Numbers by value: Decimal and DateTime64 are scaled.
Doubles doubles(const Operand& operand);
/// Rounds toward zero. What no 64-bit integer holds gives the lowest Int64.
int64_t truncate_double(double value);

/// Stores the low bytes of each value in a fixed type of at most 8 bytes.
Column from_integers(std::span<const int64_t> values, const TypePtr& type);
Column from_doubles(std::span<const double> values, const TypePtr& type);
Column integer_value(int64_t value, const TypePtr& type);
Column string_value(std::string_view text);
Column default_values(const TypePtr& type, size_t rows);
/// `nulls` has a byte for each value. Values that are Nullable already keep their own NULLs too.
Column with_nulls(Column values, Bytes nulls);
Column make_array(Buffer<uint64_t> offsets, Column items);
/// `type` is a Tuple of the elements' types.
Column make_tuple(const TypePtr& type, std::vector<Column> elements, size_t rows);

bool is_null_at(const Column& column, size_t row);
/// The rows at which a byte is, or is not, zero.
RowList rows_where(std::string_view mask, bool nonzero);
/// The reverse of `take`: `total` rows, of which the ascending `rows` come from `values` and the rest are defaults.
Column scatter(const Column& values, std::span<const uint32_t> rows, size_t total);

/// A column whose row i stores `compute(i)`.
template <class Compute>
Column generate_integers(size_t rows, const TypePtr& type, Compute compute) {
    Integers values(rows);
    for (size_t i = 0; i < rows; ++i)
        values[i] = static_cast<int64_t>(compute(i));
    return from_integers(values, type);
}

/// A String column whose row i is what `write(i, bytes)` appends.
template <class Write>
Column generate_strings(size_t rows, Write write) {
    Column out(simple_type(TypeId::String));
    for (size_t i = 0; i < rows; ++i) {
        write(i, out.data);
        out.offsets.push_back(out.data.size());
    }
    return out;
}

TypePtr integer_type(bool is_signed, size_t width);
/// A Decimal with the greatest precision that `width` bytes hold.
TypePtr decimal_of_width(size_t width, uint32_t scale);
bool can_be_nullable(const Type& type);
/// `type` itself if it is Nullable already or cannot be.
TypePtr nullable_if_possible(const TypePtr& type);
/// The type of the literal NULL.
TypePtr null_type();

inline bool is_date(const Type& type) {
    return type.id == TypeId::Date || type.id == TypeId::Date32;
}
inline bool is_date_time(const Type& type) {
    return type.id == TypeId::DateTime || type.id == TypeId::DateTime64;
}
inline bool is_date_or_time(const Type& type) {
    return is_date(type) || is_date_time(type);
}
/// An integer or a float that the machine computes with.
inline bool is_native_number(const Type& type) {
    return (type.is_integer() && type.width <= 8) || type.is_float();
}
inline bool is_null_type(const Type& type) {
    return type.id == TypeId::Nullable && type.inner()->id == TypeId::Nothing;
}
/// Variant, Dynamic or JSON.
inline bool is_semi_structured(const Type& type) {
    return type.id >= TypeId::Variant && type.id <= TypeId::JSON;
}

} // namespace parts
