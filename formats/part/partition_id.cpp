#include "formats/part/partition_id.h"

#include "formats/base/error.h"
#include "formats/base/hash.h"
#include "formats/column/field_tag.h"

#include <bit>
#include <chrono>

// Must agree with ClickHouse's MergeTreePartition::getID.

namespace parts {
namespace {

/// One value with Nullable and LowCardinality taken off. `column` is null for NULL.
struct BareValue {
    const Column* column;
    size_t row;
};

BareValue bare_value(const Column& column, size_t row) {
    if (column.type->layout == Layout::dictionary)
        return bare_value(column.children.front(), column.values<uint32_t>()[row]);
    if (column.type->layout == Layout::nullable)
        return {column.data[row] != 0 ? nullptr : &column.children.front(), row};
    return {&column, row};
}

bool is_word_integer(const Type& type) {
    switch (type.id) {
    case TypeId::Date:
    case TypeId::Date32:
    case TypeId::DateTime:
    case TypeId::Time:
    case TypeId::Interval:
    case TypeId::IPv4: return true;
    default: return type.is_enum() || (type.is_integer() && type.width <= sizeof(uint64_t));
    }
}

uint64_t widened_word(const BareValue& value) {
    const std::string_view bytes = value.column->bytes_at(value.row);
    uint64_t word = value.column->type->stored_signed() && static_cast<int8_t>(bytes.back()) < 0 ? UINT64_MAX : 0;
    std::memcpy(&word, bytes.data(), bytes.size());
    return word;
}

double widened_float(std::string_view bytes) {
    switch (bytes.size()) {
    case sizeof(double): return load<double>(bytes.data());
    case sizeof(float): return load<float>(bytes.data());
    default: return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes.data())} << 16);
    }
}

FieldTag tag_of_stored_bytes(const Type& type) {
    switch (type.id) {
    case TypeId::IPv4: return FieldTag::ipv4;
    case TypeId::UUID:
    case TypeId::UInt128: return FieldTag::uint128;
    case TypeId::Int128: return FieldTag::int128;
    case TypeId::UInt256: return FieldTag::uint256;
    case TypeId::Int256: return FieldTag::int256;
    case TypeId::DateTime64:
    case TypeId::Time64: return FieldTag::decimal64;
    case TypeId::Decimal:
        if (type.width <= 8)
            return type.width == 4 ? FieldTag::decimal32 : FieldTag::decimal64;
        return type.width == 16 ? FieldTag::decimal128 : FieldTag::decimal256;
    default: throw Error::refused("a partition key of the type " + type.name + " is not supported");
    }
}

void put_hashed_field(const BareValue& value, Bytes& out) {
    if (value.column == nullptr)
        return put(out, FieldTag::null);
    const auto& [column, row] = value;
    const Type& type = *column->type;
    if (is_word_integer(type) && type.id != TypeId::IPv4) {
        put(out, type.stored_signed() ? FieldTag::int64 : FieldTag::uint64);
        put(out, widened_word(value));
    } else if (type.is_float()) {
        put(out, FieldTag::float64);
        put(out, widened_float(column->bytes_at(row)));
    } else if (type.is_string() || type.id == TypeId::IPv6) {
        put(out, FieldTag::string);
        put<uint64_t>(out, column->bytes_at(row).size());
        put_bytes(out, column->bytes_at(row));
    } else if (type.layout == Layout::array) {
        put(out, type.id == TypeId::Map ? FieldTag::map : FieldTag::array);
        put(out, column->offsets[row + 1] - column->offsets[row]);
        for (size_t item = column->offsets[row]; item < column->offsets[row + 1]; ++item)
            put_hashed_field(bare_value(column->children.front(), item), out);
    } else if (type.id == TypeId::Tuple) {
        put(out, FieldTag::tuple);
        put<uint64_t>(out, column->children.size());
        for (const Column& element : column->children)
            put_hashed_field(bare_value(element, row), out);
    } else {
        put(out, tag_of_stored_bytes(type));
        put_bytes(out, column->bytes_at(row));
    }
}

std::string readable_partition_field(const Type& declared, const BareValue& value) {
    const uint64_t word = widened_word(value);
    if (declared.id == TypeId::Date) {
        const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{word}}};
        return std::to_string(static_cast<int>(date.year()) * 10000 + static_cast<unsigned>(date.month()) * 100 +
                              static_cast<unsigned>(date.day()));
    }
    return value.column->type->stored_signed() ? std::to_string(static_cast<int64_t>(word)) : std::to_string(word);
}

} // namespace

std::string partition_id(std::span<const Column> key, size_t row) {
    if (key.empty())
        return "all";
    std::string readable;
    Bytes hashed;
    bool all_integers = true;
    for (const Column& element : key) {
        const BareValue value = bare_value(element, row);
        put_hashed_field(value, hashed);
        all_integers = all_integers && value.column != nullptr && is_word_integer(*value.column->type);
        if (all_integers)
            readable += (readable.empty() ? "" : "-") + readable_partition_field(*element.type, value);
    }
    return all_integers ? readable : to_hex(sip_hash128(view(hashed)));
}

} // namespace parts
