#include "lib/index/statistics/field.h"

#include "formats/column/aggregate/values.h"
#include "formats/column/field_tag.h"

#include <bit>

namespace parts {
namespace {

bool has_scale(const Type& type) {
    return type.id == TypeId::Decimal || type.id == TypeId::DateTime64 || type.id == TypeId::Time64;
}

FieldTag field_tag(const Type& type) {
    using enum FieldTag;
    if (type.is_float())
        return float64;
    if (type.id == TypeId::IPv4)
        return ipv4;
    if (has_scale(type))
        return std::array{decimal32, decimal64, decimal128, decimal256}[std::countr_zero(type.width / 4)];
    if (type.width <= 8)
        return type.stored_signed() ? int64 : uint64;
    if (type.width == 16)
        return type.stored_signed() ? int128 : uint128;
    return type.stored_signed() ? int256 : uint256;
}

void write_field(const Type& type, std::string_view value, Bytes& out) {
    const FieldTag tag = field_tag(type);
    put(out, tag);
    if (tag == FieldTag::uint64) {
        put_varint(out, load_word(type, value));
    } else if (tag == FieldTag::int64) {
        const uint64_t word = load_word(type, value);
        put_varint(out, word << 1 ^ (0 - (word >> 63)));
    } else if (tag == FieldTag::float64) {
        put(out, load_double(type, value));
    } else {
        put_bytes(out, value);
        if (has_scale(type))
            put(out, type.scale);
    }
}

uint64_t narrowed_float(const Type& type, double value) {
    const auto single = std::bit_cast<uint32_t>(static_cast<float>(value));
    return type.width == 8 ? std::bit_cast<uint64_t>(value) : single >> (32 - 8 * type.width);
}

void read_field(ByteReader& in, Column& out) {
    const Type& type = *out.type;
    const auto tag = in.read<FieldTag>();
    if (tag == FieldTag::null)
        return;
    const auto unknown = [&] { return Error::refused("this form of bounds is not known for " + type.name); };
    if (tag != field_tag(type))
        throw unknown();
    if (tag > FieldTag::float64) {
        in.read_into(out.data, type.width);
        if (has_scale(type) && in.read<uint32_t>() != type.scale)
            throw unknown();
        return;
    }
    uint64_t word = tag == FieldTag::float64 ? narrowed_float(type, in.read<double>()) : in.read_varint();
    if (tag == FieldTag::int64)
        word = word >> 1 ^ (0 - (word & 1));
    out.data.append(reinterpret_cast<const char*>(&word), type.width);
    if (tag != FieldTag::float64 && load_word(type, out.bytes_at(out.size() - 1)) != word)
        throw unknown();
}

} // namespace

bool has_numeric_bounds(const Type& type) {
    return (type.id >= TypeId::UInt8 && type.id <= TypeId::Enum16) || type.id == TypeId::IPv4;
}

void write_bound_fields(const Column& bounds, Bytes& out) {
    for (size_t row = 0; row < 2; ++row) {
        if (bounds.size() == 0)
            put(out, FieldTag::null);
        else
            write_field(*bounds.type, bounds.bytes_at(row), out);
    }
}

Column read_bound_fields(ByteReader& in, const TypePtr& type) {
    Column bounds(type);
    read_field(in, bounds);
    read_field(in, bounds);
    if (bounds.size() == 1)
        throw in.damaged("only one of two bounds is there");
    return bounds;
}

} // namespace parts
