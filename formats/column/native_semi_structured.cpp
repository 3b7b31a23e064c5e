#include "formats/column/binary_type.h"
#include "formats/column/native.h"
#include "formats/column/row_binary.h"
#include "formats/column/semi_structured.h"

#include <map>

namespace parts {
namespace {

/// The members of a Variant in the order of their names.
using NativeMembers = std::map<std::string, Column>;

/// The member of a Dynamic that holds, each after its type, the values of the types beyond its limit.
const char* const native_shared_member = "SharedVariant";

void append_typed_value(const TypedValue& value, Column& out) {
    ByteReader in(value.bytes);
    read_value(in, out);
}

void push_with_type(const TypedValue& value, Column& out) {
    write_binary_type(*value.type, out.data);
    out.push_bytes(value.bytes);
}

void write_native_members(const Column& column, NativeMembers members, Bytes& prefix, Bytes& data) {
    put<uint64_t>(prefix, 0); // A discriminator for every row.
    for (size_t row = 0; row < column.size(); ++row) {
        const TypedValue value = unpack_variant(*column.type, column.bytes_at(row));
        if (!value.type) {
            put(data, null_discriminator);
            continue;
        }
        auto member = members.find(value.type->name);
        if (member != members.end()) {
            append_typed_value(value, member->second);
        } else {
            member = members.find(native_shared_member);
            push_with_type(value, member->second);
        }
        put(data, static_cast<uint8_t>(std::distance(members.begin(), member)));
    }
    for (const auto& member : members)
        write_native_halves(member.second, prefix, data);
}

void put_native_names(Bytes& prefix, uint64_t version, const NativeMembers& members) {
    put(prefix, version);
    put_varint(prefix, members.size()); // Once the limit, and now ignored.
    put_varint(prefix, members.size());
    for (const auto& member : members)
        put_string(prefix, member.first);
}

void write_native_dynamic(const Column& column, Bytes& prefix, Bytes& data) {
    NativeMembers members;
    for (size_t row = 0; row < column.size() && members.size() < column.type->max_dynamic_types; ++row)
        if (const TypePtr type = unpack_variant(*column.type, column.bytes_at(row)).type)
            members.try_emplace(type->name, type);
    put_native_names(prefix, 1, members);
    members.try_emplace(native_shared_member, simple_type(TypeId::String));
    write_native_members(column, std::move(members), prefix, data);
}

void write_native_json(const Column& column, Bytes& prefix, Bytes& data) {
    const Type& type = *column.type;
    NativeMembers typed;
    for (size_t i = 0; i < type.children.size(); ++i)
        typed.try_emplace(type.child_names[i], type.children[i]);
    NativeMembers dynamic;
    const TypePtr path_type = dynamic_type(type.max_dynamic_types);
    Column shared(map_type(simple_type(TypeId::String), simple_type(TypeId::String)));
    for (size_t row = 0; row < column.size(); ++row) {
        for (const JsonEntry& entry : unpack_json(type, column.bytes_at(row))) {
            const std::string path(entry.path);
            if (const auto found = typed.find(path); found != typed.end()) {
                append_typed_value(entry.value, found->second);
            } else if (entry.value.type && (dynamic.size() < type.max_dynamic_paths || dynamic.contains(path))) {
                Column& values = dynamic.try_emplace(path, path_type).first->second;
                values.append_defaults(row - values.size());
                push_with_type(entry.value, values);
            } else if (entry.value.type) {
                shared.children[0].children[0].push_bytes(path);
                push_with_type(entry.value, shared.children[0].children[1]);
            }
        }
        shared.offsets.push_back(shared.children[0].size());
    }
    put_native_names(prefix, 0, dynamic);
    for (NativeMembers* paths : {&typed, &dynamic}) {
        for (auto& [path, values] : *paths) {
            values.append_defaults(column.size() - values.size());
            write_native_halves(values, prefix, data);
        }
    }
    write_native_halves(shared, prefix, data);
}

} // namespace

void write_native_semi_structured(const Column& column, Bytes& prefix, Bytes& data) {
    if (column.type->id == TypeId::JSON)
        return write_native_json(column, prefix, data);
    if (column.type->id == TypeId::Dynamic)
        return write_native_dynamic(column, prefix, data);
    NativeMembers members;
    for (const TypePtr& member : column.type->children)
        members.try_emplace(member->name, member);
    write_native_members(column, std::move(members), prefix, data);
}

} // namespace parts
