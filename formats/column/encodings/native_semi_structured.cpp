#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/encodings/native.h"
#include "formats/column/encodings/row_binary.h"

#include <map>

namespace parts {
namespace {

/// The members of a Variant in the order of their names.
using NativeMembers = std::map<std::string, Column>;

/// The member of a Dynamic that holds, each after its type, the values of the types beyond its limit.
const char* const native_shared_member = "SharedVariant";

void append_value_bytes(std::string_view bytes, Column& out) {
    ByteReader in(bytes);
    read_value(in, out);
}

/// Calls `visit(type, bytes of the type, begin, end)` for each stretch of rows that hold one type.
template <class Visit>
void for_each_type_run(const Column& column, Visit visit) {
    for (size_t begin = 0, end = 1, rows = column.size(); begin < rows; begin = end++) {
        const std::string_view first = column.bytes_at(begin);
        const TypedValue value = unpack_variant(*column.type, first);
        // No type's encoding starts with another's.
        const std::string_view head = first.substr(0, first.size() - value.bytes.size());
        while (end < rows && column.bytes_at(end).starts_with(head))
            ++end;
        visit(value.type, head.size(), begin, end);
    }
}

void write_native_members(const Column& column, NativeMembers members, Bytes& prefix, Bytes& data) {
    put<uint64_t>(prefix, 0); // A discriminator for every row.
    for_each_type_run(column, [&](const TypePtr& type, size_t type_bytes, size_t begin, size_t end) {
        auto member = type ? members.find(type->name) : members.end();
        if (member != members.end())
            for (size_t row = begin; row < end; ++row)
                append_value_bytes(column.bytes_at(row).substr(type_bytes), member->second);
        else if (type)
            (member = members.find(native_shared_member))->second.append(column, begin, end);
        const auto position = static_cast<uint8_t>(std::distance(members.begin(), member));
        std::memset(data.extend(end - begin), type ? position : null_discriminator, end - begin);
    });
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
    for_each_type_run(column, [&](const TypePtr& type, auto...) {
        if (type && members.size() < column.type->max_dynamic_types)
            members.try_emplace(type->name, type);
    });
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
        auto next = dynamic.begin();
        for (const JsonEntry& entry : unpack_json(type, column.bytes_at(row))) {
            // Rows mostly have the same paths, and always in order.
            if (next == dynamic.end() || next->first != entry.path) {
                const std::string path(entry.path);
                if (const auto found = typed.find(path); found != typed.end()) {
                    append_value_bytes(entry.value.bytes, found->second);
                    continue;
                }
                if (dynamic.size() >= type.max_dynamic_paths && !dynamic.contains(path)) {
                    shared.children[0].children[0].push_bytes(path);
                    shared.children[0].children[1].push_bytes(entry.stored);
                    continue;
                }
                next = dynamic.try_emplace(path, path_type).first;
            }
            Column& values = next++->second;
            values.append_defaults(row - values.size());
            values.push_bytes(entry.stored);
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
