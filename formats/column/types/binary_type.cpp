#include "formats/column/types/binary_type.h"

#include "formats/base/quoting.h"
#include "formats/column/types/qbit.h"
#include "formats/column/types/type_names.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

// Must agree with ClickHouse's encodeDataType and decodeDataType.

namespace parts {
namespace {

// clang-format off
enum TypeCode : uint8_t {
    code_zoned_date_time = 0x12, code_date_time64, code_zoned_date_time64,
    code_fixed_string = 0x16, code_enum8, code_enum16, code_decimal32, code_decimal64, code_decimal128, code_decimal256,
    code_array = 0x1E, code_tuple, code_named_tuple,
    code_interval = 0x22, code_nullable,
    code_aggregate = 0x25, code_low_cardinality, code_map,
    code_variant = 0x2A, code_dynamic, code_alias, code_bool, code_simple_aggregate, code_nested, code_json,
    code_time64 = 0x34,
    code_qbit = 0x36, code_strided_qbit,
};

struct PlainTypeCode {
    uint8_t code;
    TypeId id;
};

constexpr auto plain_type_codes = std::to_array<PlainTypeCode>({
    {0x00, TypeId::Nothing}, {0x01, TypeId::UInt8}, {0x02, TypeId::UInt16}, {0x03, TypeId::UInt32},
    {0x04, TypeId::UInt64}, {0x05, TypeId::UInt128}, {0x06, TypeId::UInt256}, {0x07, TypeId::Int8},
    {0x08, TypeId::Int16}, {0x09, TypeId::Int32}, {0x0A, TypeId::Int64}, {0x0B, TypeId::Int128},
    {0x0C, TypeId::Int256}, {0x0D, TypeId::Float32}, {0x0E, TypeId::Float64}, {0x0F, TypeId::Date},
    {0x10, TypeId::Date32}, {0x11, TypeId::DateTime}, {0x15, TypeId::String}, {0x1D, TypeId::UUID},
    {0x28, TypeId::IPv4}, {0x29, TypeId::IPv6}, {0x31, TypeId::BFloat16}, {0x32, TypeId::Time},
});
// clang-format on

constexpr auto interval_units_by_code =
    std::to_array<std::string_view>({"Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour", "Day",
                                     "Week", "Month", "Quarter", "Year"});

enum ParameterCode : uint8_t { parameter_unsigned = 0x01, parameter_float = 0x07, parameter_string = 0x0C };

Error unsupported_in_dynamic(const std::string& what) {
    return Error::refused(what + " is not supported inside a Dynamic or JSON value");
}

class BinaryTypeReader {
public:
    explicit BinaryTypeReader(ByteReader& in) : in_(in) {}

    TypePtr type() {
        if (++depth_ > max_type_depth)
            throw in_.damaged("the type of a Dynamic value nests too deeply");
        const auto code = in_.read<uint8_t>();
        const auto* plain = std::ranges::find(plain_type_codes, code, &PlainTypeCode::code);
        TypePtr found = plain != plain_type_codes.end() ? simple_type(plain->id) : scalar(code);
        --depth_;
        return found;
    }

private:
    TypePtr scalar(uint8_t code) {
        switch (code) {
        case code_bool: return bool_type();
        case code_zoned_date_time: return date_time_type(in_.read_string());
        case code_date_time64:
        case code_zoned_date_time64: {
            const auto scale = in_.read<uint8_t>();
            return date_time64_type(scale, code == code_date_time64 ? "" : in_.read_string());
        }
        case code_time64: return time64_type(in_.read<uint8_t>());
        case code_fixed_string: return fixed_string_type(in_.read_varint());
        case code_enum8:
        case code_enum16: return enumeration(code == code_enum8);
        case code_decimal32:
        case code_decimal64:
        case code_decimal128:
        case code_decimal256: {
            const auto precision = in_.read<uint8_t>();
            return decimal_type(precision, in_.read<uint8_t>());
        }
        case code_interval: {
            const size_t unit = in_.read<uint8_t>();
            if (unit >= interval_units_by_code.size())
                throw unsupported_in_dynamic("the unit of interval " + std::to_string(unit));
            return interval_type(interval_units_by_code[unit]);
        }
        default: return composite(code);
        }
    }

    TypePtr composite(uint8_t code) {
        switch (code) {
        case code_array: return array_type(type());
        case code_nullable: return nullable_type(type());
        case code_low_cardinality: return low_cardinality_type(type());
        case code_tuple: return tuple_type(types());
        case code_variant: return variant_type(types());
        case code_named_tuple: return named_tuple();
        case code_nested: {
            const TypePtr row = named_tuple();
            return alias_type(array_type(row), "Nested" + row->name.substr(row->name.find('(')));
        }
        case code_map: {
            TypePtr key = type();
            return map_type(std::move(key), type());
        }
        case code_dynamic: return dynamic_type(in_.read<uint8_t>());
        case code_json: return json();
        case code_alias: return parse_type(in_.read_string());
        case code_aggregate: return aggregate_function_type(signature(in_.read_varint()));
        case code_simple_aggregate: return simple_aggregate_function_type(signature(std::nullopt));
        case code_qbit:
        case code_strided_qbit: return qbit(code == code_strided_qbit);
        default: throw unsupported_in_dynamic("the type with code " + std::to_string(code));
        }
    }

    TypePtr qbit(bool strided) {
        BitPlanes planes{.element = type(), .dimension = static_cast<uint32_t>(in_.read_varint())};
        planes.stride = strided ? static_cast<uint32_t>(in_.read_varint()) : planes.dimension;
        return qbit_type(planes);
    }

    std::vector<TypePtr> types() {
        std::vector<TypePtr> all;
        for (uint64_t left = in_.read_varint(); left > 0; --left)
            all.push_back(type());
        return all;
    }

    std::vector<std::string> strings() {
        std::vector<std::string> all;
        for (uint64_t left = in_.read_varint(); left > 0; --left)
            all.push_back(in_.read_string());
        return all;
    }

    void named_types(Type& into) {
        for (uint64_t left = in_.read_varint(); left > 0; --left) {
            into.child_names.push_back(in_.read_string());
            into.children.push_back(type());
        }
    }

    TypePtr named_tuple() {
        Type elements;
        named_types(elements);
        return tuple_type(std::move(elements.children), std::move(elements.child_names));
    }

    TypePtr enumeration(bool narrow) {
        std::vector<EnumItem> items;
        for (uint64_t left = in_.read_varint(); left > 0; --left)
            items.push_back({in_.read_string(), narrow ? int16_t{in_.read<int8_t>()} : in_.read<int16_t>()});
        return enum_type(narrow ? TypeId::Enum8 : TypeId::Enum16, std::move(items));
    }

    TypePtr json() {
        if (in_.read<uint8_t>() != 0)
            throw unsupported_in_dynamic("a newer encoding of the JSON type");
        Type described;
        described.max_dynamic_paths = in_.read_varint();
        described.max_dynamic_types = in_.read<uint8_t>();
        named_types(described);
        described.skipped_paths = strings();
        described.skipped_patterns = strings();
        return json_type(std::move(described));
    }

    std::string parameter() {
        switch (in_.read<uint8_t>()) {
        case parameter_unsigned: return std::to_string(in_.read_varint());
        case parameter_string: return quote(in_.read_string());
        case parameter_float: {
            std::array<char, 32> digits{};
            const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), in_.read<double>()).ptr);
            return text.find_first_not_of("0123456789") == std::string::npos ? text + "." : text;
        }
        default: throw unsupported_in_dynamic("this kind of aggregate function parameter");
        }
    }

    AggregateSignature signature(std::optional<uint64_t> version) {
        AggregateSignature found{.function = in_.read_string(), .version = version};
        for (uint64_t left = in_.read_varint(); left > 0; --left)
            found.parameters.push_back(parameter());
        found.arguments = types();
        return found;
    }

    ByteReader& in_;
    size_t depth_ = 0;
};

void write_binary_types(const std::vector<TypePtr>& types, const std::vector<std::string>& names, Bytes& out) {
    put_varint(out, types.size());
    for (size_t i = 0; i < types.size(); ++i) {
        if (!names.empty())
            put_string(out, names[i]);
        write_binary_type(*types[i], out);
    }
}

void write_binary_parameter(const std::string& text, Bytes& out) {
    const auto parses_as = [&](auto& number) {
        const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
        return problem == std::errc{} && end == text.data() + text.size();
    };
    if (uint64_t whole = 0; parses_as(whole)) {
        put(out, parameter_unsigned);
        put_varint(out, whole);
    } else if (double real = 0; text.find('.') != std::string::npos && parses_as(real)) {
        put(out, parameter_float);
        put(out, real);
    } else if (size_t position = 0; text.starts_with('\'')) {
        put(out, parameter_string);
        put_string(out, unquote(text, position));
    } else {
        throw unsupported_in_dynamic("the aggregate function parameter " + text);
    }
}

void write_binary_signature(const Type& type, const AggregateSignature& signature, Bytes& out) {
    put(out, type.id == TypeId::AggregateFunction ? code_aggregate : code_simple_aggregate);
    if (type.id == TypeId::AggregateFunction)
        put_varint(out, signature.version.value_or(0));
    put_string(out, signature.function);
    put_varint(out, signature.parameters.size());
    for (const std::string& parameter : signature.parameters)
        write_binary_parameter(parameter, out);
    write_binary_types(signature.arguments, {}, out);
}

void write_binary_json(const Type& type, Bytes& out) {
    put(out, code_json);
    put<uint8_t>(out, 0);
    put_varint(out, type.max_dynamic_paths);
    put(out, static_cast<uint8_t>(type.max_dynamic_types));
    write_binary_types(type.children, type.child_names, out);
    for (const std::vector<std::string>* list : {&type.skipped_paths, &type.skipped_patterns}) {
        put_varint(out, list->size());
        for (const std::string& text : *list)
            put_string(out, text);
    }
}

void write_binary_qbit(const BitPlanes& planes, Bytes& out) {
    put(out, planes.stride == planes.dimension ? code_qbit : code_strided_qbit);
    write_binary_type(*planes.element, out);
    put_varint(out, planes.dimension);
    if (planes.stride != planes.dimension)
        put_varint(out, planes.stride);
}

void write_binary_composite(const Type& type, Bytes& out) {
    switch (type.id) {
    case TypeId::JSON: return write_binary_json(type, out);
    case TypeId::Tuple:
    case TypeId::Variant:
        put(out, type.id == TypeId::Variant ? code_variant : type.child_names.empty() ? code_tuple : code_named_tuple);
        return write_binary_types(type.children, type.child_names, out);
    case TypeId::Map:
        put(out, code_map);
        write_binary_type(*type.inner()->children[0], out);
        return write_binary_type(*type.inner()->children[1], out);
    case TypeId::Array:
        if (type.name.starts_with("Nested(")) {
            put(out, code_nested);
            return write_binary_types(type.inner()->children, type.inner()->child_names, out);
        }
        put(out, code_array);
        break;
    default: put(out, type.id == TypeId::Nullable ? code_nullable : code_low_cardinality);
    }
    write_binary_type(*type.inner(), out);
}

void write_binary_scalar(const Type& type, Bytes& out) {
    const auto put_small = [&out](auto... numbers) { (put(out, static_cast<uint8_t>(numbers)), ...); };
    switch (type.id) {
    case TypeId::DateTime: put_small(code_zoned_date_time); break;
    case TypeId::DateTime64:
        put_small(type.timezone.empty() ? code_date_time64 : code_zoned_date_time64, type.scale);
        break;
    case TypeId::Time64: put_small(code_time64, type.scale); break;
    case TypeId::Dynamic: put_small(code_dynamic, type.max_dynamic_types); break;
    case TypeId::Decimal:
        put_small(code_decimal32 + std::countr_zero(type.width / 4), type.precision, type.scale);
        break;
    case TypeId::Interval: {
        const std::string_view unit = std::string_view(type.name).substr(std::string_view("Interval").size());
        put_small(code_interval, std::ranges::find(interval_units_by_code, unit) - interval_units_by_code.begin());
        break;
    }
    case TypeId::FixedString:
        put_small(code_fixed_string);
        put_varint(out, type.width);
        break;
    case TypeId::Enum8:
    case TypeId::Enum16:
        put_small(type.width == 1 ? code_enum8 : code_enum16);
        put_varint(out, type.enum_items.size());
        for (const EnumItem& item : type.enum_items) {
            put_string(out, item.label);
            out.append(reinterpret_cast<const char*>(&item.value), type.width);
        }
        break;
    default: write_binary_composite(type, out);
    }
    if (!type.timezone.empty())
        put_string(out, type.timezone);
}

} // namespace

void write_binary_type(const Type& type, Bytes& out) {
    const auto* plain = std::ranges::find(plain_type_codes, type.id, &PlainTypeCode::id);
    if (type.aggregate) {
        write_binary_signature(type, *type.aggregate, out);
    } else if (is_qbit(type)) {
        write_binary_qbit(bit_planes_of(type), out);
    } else if (type.is_bool) {
        put(out, code_bool);
    } else if (!geo_definition(type.name).empty()) {
        put(out, code_alias);
        put_string(out, type.name);
    } else if (plain != plain_type_codes.end() && type.timezone.empty()) {
        put(out, plain->code);
    } else {
        write_binary_scalar(type, out);
    }
}

TypePtr read_binary_type(ByteReader& in) try {
    // Every value repeats its type, and building one costs far more than the value. No encoding starts with another.
    thread_local std::vector<std::pair<Bytes, TypePtr>> recent;
    constexpr size_t max_recent = 64;
    const std::string_view ahead = in.buffered();
    for (const auto& [encoding, type] : recent) {
        if (!ahead.empty() && ahead[0] == encoding[0] && ahead.starts_with(view(encoding))) {
            in.advance(encoding.size());
            return type;
        }
    }
    TypePtr type = BinaryTypeReader(in).type();
    Bytes encoding;
    write_binary_type(*type, encoding);
    if (recent.size() == max_recent)
        recent.clear();
    recent.emplace_back(std::move(encoding), type);
    return type;
} catch (const Error& error) {
    if (error.kind != ErrorKind::usage)
        throw;
    throw in.damaged("a Dynamic value has an invalid type: " + error.cause);
}

} // namespace parts
