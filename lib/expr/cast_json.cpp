#include "lib/expr/cast_json.h"

#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/types/binary_type.h"
#include "lib/expr/cast.h"
#include "lib/expr/cast_scalar.h"

#include <algorithm>

// The limits decide only which values get streams of their own. But the objects in an array have a JSON type whose
// limits follow from their parent's, and `json.a[].b` finds them by that type's name.

namespace parts {
namespace {

TypePtr type_of_nested_objects(const Type& parent) {
    return json_type(
        {.max_dynamic_types = parent.max_dynamic_types / 2, .max_dynamic_paths = parent.max_dynamic_paths / 4});
}

/// `type` with `now` in place of `before`, at any depth of arrays and tuples.
TypePtr with_objects_of(const TypePtr& type, const Type& before, const TypePtr& now) {
    if (type->name == before.name)
        return now;
    if (type->id == TypeId::Array)
        return array_type(with_objects_of(type->inner(), before, now));
    if (type->id != TypeId::Tuple)
        return type;
    std::vector<TypePtr> elements;
    for (const TypePtr& element : type->children)
        elements.push_back(with_objects_of(element, before, now));
    return tuple_type(std::move(elements), type->child_names);
}

bool have_same_paths(const Type& a, const Type& b) {
    const auto sorted = [](std::vector<std::string> names) {
        std::ranges::sort(names);
        return names;
    };
    return a.child_names == b.child_names && std::ranges::equal(a.children, b.children, {}, &Type::name, &Type::name) &&
           sorted(a.skipped_paths) == sorted(b.skipped_paths) &&
           sorted(a.skipped_patterns) == sorted(b.skipped_patterns);
}

} // namespace

Column cast_json(const Column& from, const TypePtr& to, const ExprContext& context) {
    if (!have_same_paths(*from.type, *to))
        refuse_cast(*from.type, *to);
    const TypePtr old_objects = type_of_nested_objects(*from.type);
    const TypePtr new_objects = type_of_nested_objects(*to);
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row) {
        const std::vector<JsonEntry> entries = unpack_json(*from.type, from.bytes_at(row));
        put_varint(out.data, entries.size());
        for (const auto& [path, value, stored] : entries) {
            put_string(out.data, path);
            if (!contains_type(*value.type, TypeId::JSON) || std::ranges::count(to->child_names, path) != 0) {
                put_bytes(out.data, stored);
                continue;
            }
            Column objects(value.type);
            ByteReader in(value.bytes);
            read_value(in, objects);
            const TypePtr type = with_objects_of(value.type, *old_objects, new_objects);
            write_binary_type(*type, out.data);
            write_value(cast_column(objects, type, context), 0, out.data);
        }
        out.offsets.push_back(out.data.size());
    }
    return out;
}

} // namespace parts
