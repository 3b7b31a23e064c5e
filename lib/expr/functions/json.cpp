#include "lib/expr/cast.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/functions/json_document.h"
#include "lib/expr/text_parser.h"
#include "lib/expr/value_text.h"

#include <algorithm>
#include <cmath>

// Functions over JSON held in a String.

namespace parts {
namespace {

using JsonKind = JsonValue::Kind;
/// Appends one row, or returns false to leave the type's default.
using JsonReading = std::function<bool(const JsonValue&, Column& out)>;

/// A step is a key, or a position from 1; a negative one counts from the end.
const JsonValue* json_member(const JsonValue& value, const Operand& step, size_t i) {
    if (step.type().is_string()) {
        const auto member = std::ranges::find(value.items, step.text(i), &JsonValue::key);
        return value.kind == JsonKind::object && member != value.items.end() ? &*member : nullptr;
    }
    const int64_t index = count_at(step, i);
    const size_t position = static_cast<size_t>(index) + (index < 0 ? value.items.size() : ~size_t{0});
    return position < value.items.size() ? &value.items[position] : nullptr;
}

/// The arguments from the second up to `path_end` lead to the value.
BoundFunction bind_json_reading(const Call& call, size_t path_end, const TypePtr& type, JsonReading read) {
    call.require(call[0].id == TypeId::String);
    for (size_t step = 1; step < path_end; ++step)
        call.require(call[step].id == TypeId::String || call[step].is_integer());
    return {type, [path_end, plain = without_low_cardinality(type), read = std::move(read)](const Operands& in) {
                Column out(plain);
                for (size_t i = 0; i < in.rows; ++i) {
                    const std::optional<JsonValue> root = parse_json_document(in[0].text(i));
                    const JsonValue* value = root ? &*root : nullptr;
                    for (size_t step = 1; step < path_end && value != nullptr; ++step)
                        value = json_member(*value, in[step], i);
                    if (value == nullptr || !read(*value, out))
                        out.append_defaults(1);
                }
                return out;
            }};
}

Binder json_reading(std::string_view type, JsonReading read) {
    return [type, read = std::move(read)](const Call& call) {
        return bind_json_reading(call, call.size(), parse_type(type), read);
    };
}

bool read_raw(const JsonValue& value, Column& out) {
    write_json_value(value, out.data);
    out.offsets.push_back(out.data.size());
    return true;
}

/// Numbers, booleans and strings that hold a number convert if they fit.
bool read_number(const JsonValue& value, Column& out) {
    if (value.kind > JsonKind::string)
        return false;
    if (out.type->is_bool && value.kind != JsonKind::boolean && value.text != "0" && value.text != "1")
        throw Error::refused("extracting JSON other than true, false, 0 and 1 as Bool is not supported");
    const auto parsed = [&value](const TypePtr& type, Column& result) {
        Bytes failures;
        result = parse_strings(
            string_value(value.kind == JsonKind::boolean ? std::to_string(value.text == "true" ? 1 : 0) : value.text),
            type, {}, &failures);
        return failures[0] == 0;
    };
    Column number;
    if (out.type->is_integer() && !out.type->is_bool && parsed(out.type, number)) {
        out.append(number);
        return true;
    }
    if (!parsed(double_type(), number))
        return false;
    if (out.type->is_integer() && !out.type->is_bool) {
        const double whole = std::trunc(number.values<double>()[0]);
        Buffer<uint8_t> fits;
        number = cast_exactly(from_doubles({&whole, 1}, double_type()), out.type, {}, fits);
        if (fits[0] == 0 || (out.type->is_unsigned_integer() && value.text.starts_with('-')))
            return false;
    }
    out.append(cast_column(number, out.type, {}));
    return true;
}

bool read_typed(const JsonValue& value, Column& out);

void read_or_default(const JsonValue& value, Column& out) {
    if (!read_typed(value, out))
        out.append_defaults(1);
}

using ItemReading = void (*)(const JsonValue& item, Column& items);

JsonReading each_item(JsonKind container, ItemReading read) {
    return [=](const JsonValue& value, Column& out) {
        if (value.kind != container)
            return false;
        for (const JsonValue& item : value.items)
            read(item, out.children.front());
        out.offsets.push_back(out.children.front().size());
        return true;
    };
}

void read_entry(const JsonValue& member, Column& entries) {
    entries.children[0].push_bytes(member.key);
    read_or_default(member, entries.children[1]);
}

bool read_typed(const JsonValue& value, Column& out) {
    if (value.kind == JsonKind::null)
        return false;
    switch (out.type->id) {
    case TypeId::Nullable:
        if (!read_typed(value, out.children.front()))
            return false;
        out.data.push_back(0);
        return true;
    case TypeId::Array: return each_item(JsonKind::array, read_or_default)(value, out);
    case TypeId::Map: return each_item(JsonKind::object, read_entry)(value, out);
    case TypeId::String:
        if (value.kind != JsonKind::string)
            return read_raw(value, out);
        out.push_bytes(value.text);
        return true;
    default: return read_number(value, out);
    }
}

bool can_extract(const Type& type) {
    if (type.id == TypeId::Map)
        return bare_type(type.inner()->children[0])->id == TypeId::String && can_extract(*type.inner()->children[1]);
    if (type.id == TypeId::Nullable || type.id == TypeId::Array || type.id == TypeId::LowCardinality)
        return can_extract(*type.inner());
    return type.id == TypeId::String || (is_native_number(type) && type.id != TypeId::BFloat16);
}

/// The last argument names the type.
TypePtr extracted_type(const Call& call) {
    TypePtr type = parse_type(call.text(call.size() - 1));
    call.require(can_extract(*type));
    return type;
}

BoundFunction bind_json_extract(const Call& call) {
    return bind_json_reading(call, call.size() - 1, extracted_type(call), read_typed);
}

/// Members whose values do not convert are left out.
BoundFunction bind_keys_and_values(const Call& call) {
    const TypePtr type = array_type(tuple_type({string_type(), extracted_type(call)}));
    return bind_json_reading(call, call.size() - 1, type,
                             each_item(JsonKind::object, [](const JsonValue& member, Column& entries) {
                                 if (read_typed(member, entries.children[1]))
                                     entries.children[0].push_bytes(member.key);
                             }));
}

void read_raw_entry(const JsonValue& member, Column& entries) {
    entries.children[0].push_bytes(member.key);
    read_raw(member, entries.children[1]);
}

JsonReading stored_number(std::function<size_t(const JsonValue&)> compute) {
    return [compute = std::move(compute)](const JsonValue& value, Column& out) {
        out.append(integer_value(static_cast<int64_t>(compute(value)), out.type));
        return true;
    };
}

/// The simpleJSON functions look for `"name":` anywhere, and read what follows without parsing the rest.
std::optional<std::string_view> after_name(std::string_view text, const std::string& marker) {
    const size_t at = text.find(marker);
    return at == std::string_view::npos ? std::nullopt : std::optional(text.substr(at + marker.size()));
}

std::string name_marker(const Call& call) {
    call.require(call[0].id == TypeId::String);
    return '"' + call.text(1) + "\":";
}

BoundFunction bind_simple_string(const Call& call) {
    return string_function([marker = name_marker(call)](const Operands& in, size_t i, Bytes& out) {
        std::string_view rest = after_name(in[0].text(i), marker).value_or("");
        if (rest.starts_with('"')) {
            rest.remove_prefix(1);
            put_bytes(out, read_json_string(rest).value_or(""));
        }
    });
}

Binder simple_test(std::string_view start) {
    return [start](const Call& call) {
        return integer_function(flag_type(), [start, marker = name_marker(call)](const Operands& in, size_t i) {
            const auto rest = after_name(in[0].text(i), marker);
            return rest && rest->starts_with(start);
        });
    };
}

Binder simple_integer(TypeId id) {
    return [id](const Call& call) {
        return integer_function(simple_type(id), [id, marker = name_marker(call)](const Operands& in, size_t i) {
            std::string_view rest = after_name(in[0].text(i), marker).value_or("");
            rest.remove_prefix(rest.starts_with('"') ? 1 : 0);
            const bool negative = id == TypeId::Int64 && rest.starts_with('-');
            rest.remove_prefix(negative || rest.starts_with('+') ? 1 : 0);
            uint64_t value = 0;
            for (const char digit : rest.substr(0, rest.find_first_not_of("0123456789")))
                value = value * 10 + static_cast<uint64_t>(digit - '0');
            return negative ? 0 - value : value;
        });
    };
}

bool read_unless_boolean(const JsonValue& value, Column& out) {
    return value.kind != JsonKind::boolean && read_typed(value, out);
}

BoundFunction bind_to_json_string(const Call& call) {
    return {string_type(), [context = call.context](const Operands& in) {
                return column_texts(*in[0].full(), TextStyle::json, context);
            }};
}

} // namespace

Functions json_functions() {
    const auto row = [](std::string name, std::string_view type, JsonReading read) {
        return Function{std::move(name), 1, any_number, json_reading(type, std::move(read)), plain_result};
    };
    const JsonReading present = stored_number([](const JsonValue&) { return 1; });
    return {
        {"isValidJSON", 1, 1, json_reading("UInt8", present), plain_result},
        row("JSONHas", "UInt8", present),
        row("JSONLength", "UInt64", stored_number([](const JsonValue& value) { return value.items.size(); })),
        row("JSONExtractString", "String", read_typed),
        row("JSONExtractInt", "Int64", read_unless_boolean),
        row("JSONExtractUInt", "UInt64", read_unless_boolean),
        row("JSONExtractFloat", "Float64", read_unless_boolean),
        row("JSONExtractBool", "UInt8", stored_number([](const JsonValue& value) {
                const bool integer = value.kind == JsonKind::int64 || value.kind == JsonKind::uint64;
                return integer ? value.text != "0" && value.text != "-0"
                               : value.kind == JsonKind::boolean && value.text == "true";
            })),
        row("JSONExtractRaw", "String", read_raw),
        row("JSONExtractArrayRaw", "Array(String)",
            each_item(JsonKind::array, [](const JsonValue& item, Column& items) { read_raw(item, items); })),
        row("JSONExtractKeys", "Array(String)",
            each_item(JsonKind::object, [](const JsonValue& item, Column& keys) { keys.push_bytes(item.key); })),
        row("JSONExtractKeysAndValuesRaw", "Array(Tuple(String, String))", each_item(JsonKind::object, read_raw_entry)),
        {"JSONExtract", 2, any_number, bind_json_extract, plain_result},
        {"JSONExtractKeysAndValues", 2, any_number, bind_keys_and_values},
        {"toJSONString", 1, 1, bind_to_json_string},
        {"simpleJSONHas", 2, 2, simple_test(""), 0, {"visitParamHas"}},
        {"simpleJSONExtractBool", 2, 2, simple_test("true"), 0, {"visitParamExtractBool"}},
        {"simpleJSONExtractString", 2, 2, bind_simple_string, 0, {"visitParamExtractString"}},
        {"simpleJSONExtractInt", 2, 2, simple_integer(TypeId::Int64), 0, {"visitParamExtractInt"}},
        {"simpleJSONExtractUInt", 2, 2, simple_integer(TypeId::UInt64), 0, {"visitParamExtractUInt"}},
    };
}

} // namespace parts
