#include "formats/column/aggregate/held_value.h"

#include "formats/column/encodings/row_binary.h"

#include <algorithm>
#include <cmath>

namespace parts {

std::string_view read_held(ByteReader& in, const Type& type) {
    if (type.id != TypeId::String)
        return in.read<uint8_t>() == 0 ? std::string_view() : read_row_binary(in, type);
    const auto length = in.read<int32_t>();
    if (length < 0)
        return {};
    thread_local Bytes text;
    thread_local Bytes value;
    text.clear();
    in.read_into(text, length);
    // The length counts a closing zero byte, which a few releases of 22.x left out.
    if (length > 0 && text.back() == 0)
        text.resize(length - 1);
    value.clear();
    put_string(value, view(text));
    return view(value);
}

void skip_held(ByteReader& in, const Type& type) {
    if (type.id == TypeId::String)
        in.skip(std::max(in.read<int32_t>(), 0));
    else if (in.read<uint8_t>() != 0)
        skip_value(in, type);
}

void write_held(const HeldValue& value, const Type& type, Bytes& out) {
    if (type.id != TypeId::String) {
        put(out, !value.empty());
        put_bytes(out, value);
    } else if (value.empty()) {
        put<int32_t>(out, -1);
    } else {
        ByteReader in(value);
        put(out, static_cast<int32_t>(in.read_varint() + 1));
        put_bytes(out, in.buffered());
        out.push_back(0);
    }
}

bool replaces(Preference preference, const TypePtr& type, std::string_view offered, std::string_view held) {
    if (offered.empty() || held.empty() || preference == Preference::last)
        return !offered.empty();
    if (preference == Preference::first)
        return false;
    if (type->is_float() && std::isnan(load_double(*type, offered)))
        return false;
    if (type->is_float() && std::isnan(load_double(*type, held)))
        return true;
    // ClickHouse puts such a NULL first in some steps and last in others.
    if (contains_type(*type, TypeId::Nullable))
        throw Error::refused("the least or greatest value of " + type->name + " is not supported");
    const int order = compare_values(type, offered, held);
    return preference == Preference::least ? order < 0 : order > 0;
}

bool held_equal(const TypePtr& type, std::string_view a, std::string_view b) {
    if (a.empty() || b.empty())
        return false;
    return type->is_float() ? load_double(*type, a) == load_double(*type, b) : a == b;
}

} // namespace parts
