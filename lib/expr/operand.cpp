#include "lib/expr/operand.h"

#include "lib/expr/calendar.h"
#include "lib/expr/wide_numbers.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace parts {
namespace {

template <class Stored, class Working>
void widen_values(const Column& column, Buffer<Working>& out) {
    const auto values = column.values<Stored>();
    std::copy(values.begin(), values.end(), out.extend(values.size()));
}

template <class Stored, class Working>
void narrow_values(std::span<const Working> values, Column& out) {
    std::ranges::transform(values, out.extend<Stored>(values.size()).begin(),
                           [](Working value) { return static_cast<Stored>(value); });
}

template <class Working>
Buffer<Working> broadcast(Buffer<Working> values, const Operand& operand) {
    if (operand.constant) {
        const Working value = values[0];
        values.resize(operand.rows);
        std::fill(values.begin(), values.end(), value);
    }
    return values;
}

/// How a NULL starts: a Variant's discriminator, and the binary encoding of Nothing.
constexpr char null_variant = '\xff';
constexpr char null_dynamic = '\0';

} // namespace

Operand Operand::over(const Column& column) {
    return {ColumnPtr(ColumnPtr(), &column), column.size()};
}

Operand Operand::of(Column column) {
    const size_t rows = column.size();
    return {std::make_shared<const Column>(std::move(column)), rows};
}

Operand Operand::child(size_t index) const {
    return {ColumnPtr(column, &column->children[index]), rows, constant};
}

ColumnPtr Operand::full() const {
    return constant && rows != 1 ? std::make_shared<const Column>(repeat(*column, 0, rows)) : column;
}

Operand Operand::with(Column converted) const {
    return {std::make_shared<const Column>(std::move(converted)), rows, constant};
}

int64_t truncate_double(double value) {
    if (value >= 0x1p63 && value < 0x1p64)
        return static_cast<int64_t>(static_cast<uint64_t>(value));
    return value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : std::numeric_limits<int64_t>::min();
}

int64_t integer_at(const Column& column, size_t row) {
    const Type& type = *column.type;
    if (type.is_float())
        return truncate_double(doubles(Operand::of(slice(column, row, row + 1)))[0]);
    const auto word = load<uint64_t>(column.data.data() + row * type.width); // Buffers are padded.
    const size_t unused = 64 - 8 * std::min<size_t>(type.width, 8);
    return type.stored_signed() ? static_cast<int64_t>(word << unused) >> unused
                                : static_cast<int64_t>(word << unused >> unused);
}

Integers integers(const Operand& operand) {
    const Column& column = *operand.column;
    const bool is_signed = column.type->stored_signed();
    Integers out;
    if (column.type->is_float()) {
        for (const double value : doubles(operand))
            out.push_back(truncate_double(value));
        return out;
    }
    switch (column.type->width) {
    case 1: is_signed ? widen_values<int8_t>(column, out) : widen_values<uint8_t>(column, out); break;
    case 2: is_signed ? widen_values<int16_t>(column, out) : widen_values<uint16_t>(column, out); break;
    case 4: is_signed ? widen_values<int32_t>(column, out) : widen_values<uint32_t>(column, out); break;
    case 8: widen_values<int64_t>(column, out); break;
    default:
        for (size_t row = 0; row < column.size(); ++row)
            out.push_back(integer_at(column, row));
    }
    return broadcast(std::move(out), operand);
}

Doubles doubles(const Operand& operand) {
    const Column& column = *operand.column;
    const Type& type = *column.type;
    Doubles out;
    if (type.id == TypeId::Float64) {
        widen_values<double>(column, out);
    } else if (type.id == TypeId::Float32) {
        widen_values<float>(column, out);
    } else if (type.id == TypeId::BFloat16) {
        for (const uint32_t bits : column.values<uint16_t>())
            out.push_back(std::bit_cast<float>(bits << 16));
    } else if (type.id == TypeId::UInt64) {
        widen_values<uint64_t>(column, out);
    } else if (type.width > 8) {
        out = wide_to_doubles(column);
    } else {
        const auto unit = static_cast<double>(power_of_ten(type.scale));
        for (const int64_t value : integers(Operand::over(column)))
            out.push_back(static_cast<double>(value) / unit);
    }
    return broadcast(std::move(out), operand);
}

Column from_integers(std::span<const int64_t> values, const TypePtr& type) {
    Column out(type);
    switch (type->width) {
    case 1: narrow_values<uint8_t>(values, out); break;
    case 2: narrow_values<uint16_t>(values, out); break;
    case 4: narrow_values<uint32_t>(values, out); break;
    default: narrow_values<int64_t>(values, out);
    }
    return out;
}

Column from_doubles(std::span<const double> values, const TypePtr& type) {
    Column out(type);
    if (type->id == TypeId::Float64)
        narrow_values<double>(values, out);
    else if (type->id == TypeId::Float32)
        narrow_values<float>(values, out);
    else
        for (const double value : values)
            put(out.data, static_cast<uint16_t>(std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16));
    return out;
}

Column integer_value(int64_t value, const TypePtr& type) {
    return from_integers({&value, 1}, type);
}

Column string_value(std::string_view text) {
    Column out(simple_type(TypeId::String));
    out.push_bytes(text);
    return out;
}

Column default_values(const TypePtr& type, size_t rows) {
    Column out(type);
    out.append_defaults(rows);
    return out;
}

Column with_nulls(Column values, Bytes nulls) {
    if (values.type->id == TypeId::Nullable) {
        for (size_t row = 0; row < nulls.size(); ++row)
            values.data[row] = static_cast<char>(values.data[row] | nulls[row]);
        return values;
    }
    Column out(nullable_type(values.type));
    out.data = std::move(nulls);
    out.children.front() = std::move(values);
    return out;
}

Column make_array(Buffer<uint64_t> offsets, Column items) {
    Column out(array_type(items.type));
    out.offsets = std::move(offsets);
    out.children.front() = std::move(items);
    return out;
}

Column make_tuple(const TypePtr& type, std::vector<Column> elements, size_t rows) {
    if (elements.empty())
        return default_values(type, rows);
    Column out(type);
    out.children = std::move(elements);
    return out;
}

bool is_null_at(const Column& column, size_t row) {
    switch (column.type->id) {
    case TypeId::Nullable: return column.data[row] != 0;
    case TypeId::LowCardinality: return is_null_at(column.children.front(), column.values<uint32_t>()[row]);
    case TypeId::Variant: return column.bytes_at(row).front() == null_variant;
    case TypeId::Dynamic: return column.bytes_at(row).front() == null_dynamic;
    default: return false;
    }
}

RowList rows_where(std::string_view mask, bool nonzero) {
    RowList rows;
    for (size_t row = 0; row < mask.size(); ++row)
        if ((mask[row] != 0) == nonzero)
            rows.push_back(static_cast<uint32_t>(row));
    return rows;
}

Column scatter(const Column& values, std::span<const uint32_t> rows, size_t total) {
    Column padded = values;
    padded.append_defaults(1);
    RowList sources(total);
    std::fill(sources.begin(), sources.end(), static_cast<uint32_t>(rows.size()));
    for (size_t i = 0; i < rows.size(); ++i)
        sources[rows[i]] = static_cast<uint32_t>(i);
    return take(padded, sources);
}

TypePtr integer_type(bool is_signed, size_t width) {
    const auto first = static_cast<int>(is_signed ? TypeId::Int8 : TypeId::UInt8);
    return simple_type(static_cast<TypeId>(first + std::countr_zero(width)));
}

TypePtr decimal_of_width(size_t width, uint32_t scale) {
    return decimal_type(static_cast<uint32_t>(width <= 8 ? 9 * (width / 4) : 38 * (width / 16)), scale);
}

bool can_be_nullable(const Type& type) {
    return type.id <= TypeId::String;
}

TypePtr nullable_if_possible(const TypePtr& type) {
    return can_be_nullable(*type) ? nullable_type(type) : type;
}

TypePtr null_type() {
    return nullable_type(simple_type(TypeId::Nothing));
}

} // namespace parts
