#include "formats/base/quoting.h"
#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/encodings/row_binary.h"
#include "lib/expr/cast.h"
#include "lib/expr/functions/families.h"

#include <algorithm>

// Tuples, maps and subcolumns.

namespace parts {
namespace {

BoundFunction bind_tuple(const Call& call) {
    const TypePtr type = tuple_type(call.types);
    return injective({type, [type](const Operands& in) {
                          std::vector<Column> elements;
                          for (const Operand& operand : in)
                              elements.push_back(*operand.full());
                          return make_tuple(type, std::move(elements), in.rows);
                      }});
}

/// One step from a column to a subcolumn of the same length.
struct SubcolumnStep {
    TypePtr type;
    std::function<Column(const Column&)> take_from;
};

std::optional<SubcolumnStep> find_subcolumn(const TypePtr& type, std::string_view path);

/// Goes on from `step` with the rest of `path`, if that starts with `name`.
std::optional<SubcolumnStep> step_into(std::string_view name, std::string_view path, const SubcolumnStep& step) {
    if (path == name)
        return step;
    if (!path.starts_with(name) || path[name.size()] != '.')
        return std::nullopt;
    const auto next = find_subcolumn(step.type, path.substr(name.size() + 1));
    if (!next)
        return std::nullopt;
    return SubcolumnStep{next->type,
                         [step, next = *next](const Column& from) { return next.take_from(step.take_from(from)); }};
}

SubcolumnStep length_step() {
    return {count_type(), [](const Column& from) {
                return generate_integers(from.size(), count_type(),
                                         [&](size_t i) { return from.offsets[i + 1] - from.offsets[i]; });
            }};
}

std::optional<SubcolumnStep> element_step(const Type& tuple, std::string_view path,
                                          const std::vector<std::string>& names) {
    for (size_t i = 0; i < tuple.children.size(); ++i) {
        const SubcolumnStep step{tuple.children[i], [i](const Column& from) { return from.children[i]; }};
        for (const std::string& name : {names.empty() ? std::string() : names[i], std::to_string(i + 1)})
            if (auto found = step_into(name, path, step))
                return found;
    }
    return std::nullopt;
}

std::optional<SubcolumnStep> item_step(const Type& list, std::string_view path) {
    const auto step = list.id == TypeId::Map ? element_step(*list.inner(), path, {"keys", "values"})
                                             : find_subcolumn(list.inner(), path);
    if (!step)
        return std::nullopt;
    return SubcolumnStep{array_type(step->type), [step = *step](const Column& from) {
                             return make_array(from.offsets, step.take_from(from.children.front()));
                         }};
}

/// A typed path has its type; any other is Dynamic, and NULL where a row lacks it.
SubcolumnStep json_path_step(const Type& json, const std::string& path) {
    const auto typed = static_cast<size_t>(std::ranges::find(json.child_names, path) - json.child_names.begin());
    const TypePtr type = typed < json.children.size() ? json.children[typed] : dynamic_type(json.max_dynamic_types);
    return {type, [type, path](const Column& from) {
                Column out(type);
                for (size_t row = 0; row < from.size(); ++row) {
                    const std::vector<JsonEntry> entries = unpack_json(*from.type, from.bytes_at(row));
                    const auto entry = std::ranges::find(entries, path, &JsonEntry::path);
                    if (entry == entries.end() || !entry->value.type) {
                        out.append_defaults(1);
                        continue;
                    }
                    Column value(entry->value.type);
                    ByteReader in(entry->value.bytes);
                    read_value(in, value);
                    out.append(cast_column(value, type, {}));
                }
                return out;
            }};
}

/// The values of one type in a Variant or a Dynamic, and NULL or the default elsewhere.
SubcolumnStep member_step(const TypePtr& member) {
    const TypePtr type = nullable_if_possible(member);
    return {type, [type, member](const Column& from) {
                Column out(type);
                for (size_t row = 0; row < from.size(); ++row) {
                    const TypedValue held = unpack_variant(*from.type, from.bytes_at(row));
                    ByteReader in(held.bytes);
                    if (!held.type || held.type->name != member->name) {
                        out.append_defaults(1);
                    } else if (type->id == TypeId::Nullable) {
                        out.data.push_back(0);
                        read_value(in, out.children.front());
                    } else {
                        read_value(in, out);
                    }
                }
                return out;
            }};
}

std::string without_backquotes(std::string_view name) {
    size_t position = 0;
    return name.starts_with('`') ? unquote(name, position) : std::string(name);
}

std::optional<SubcolumnStep> json_step(const Type& json, std::string_view path) {
    for (const std::string& typed : json.child_names)
        if (auto found = step_into(typed, path, json_path_step(json, typed)))
            return found;
    const size_t hint = path.find(".:");
    const std::string_view member = hint == std::string_view::npos ? "" : path.substr(hint + 2);
    if (path.find_first_of("^@[") != std::string_view::npos || member.find('.') != std::string_view::npos)
        throw Error::refused("the JSON subcolumn " + quote(path) + " is not supported");
    const std::string name(path.substr(0, hint));
    return step_into(name, member.empty() ? name : name + "." + std::string(member), json_path_step(json, name));
}

std::optional<SubcolumnStep> find_subcolumn(const TypePtr& type, std::string_view path) {
    if (is_nullable(*type) && path == "null")
        return SubcolumnStep{flag_type(), [](const Column& from) {
                                 return generate_integers(from.size(), flag_type(),
                                                          [&](size_t i) { return is_null_at(from, i); });
                             }};
    switch (type->id) {
    case TypeId::String: return step_into("size", path, length_step());
    case TypeId::Tuple: return element_step(*type, path, type->child_names);
    case TypeId::Array:
    case TypeId::Map: return path == "size0" ? length_step() : item_step(*type, path);
    case TypeId::JSON: return json_step(*type, path);
    case TypeId::Dynamic: return member_step(parse_type(without_backquotes(path)));
    case TypeId::Variant:
        for (const TypePtr& member : type->children)
            if (auto found = step_into(member->name, path, member_step(member)))
                return found;
        return std::nullopt;
    default: return std::nullopt;
    }
}

BoundFunction bind_subcolumn_path(const Call& call, const std::string& path) {
    const auto step = find_subcolumn(call.types[0], path);
    if (!step && call.size() == 3)
        return bind_formula("_3", call);
    call.require(step || call[0].children.empty() || call[0].id == TypeId::Tuple);
    if (!step)
        throw Error::usage("a value of the type " + call[0].name + " has no subcolumn " + quote(path));
    return {step->type, [step = *step](const Operands& in) { return step.take_from(*in[0].full()); }};
}

BoundFunction bind_subcolumn(const Call& call) {
    return bind_subcolumn_path(call, call[1].is_integer() ? std::to_string(call.integer(1)) : call.text(1));
}

/// Looks up the keys of a LowCardinality only on the side that is taken.
Binder map_side(size_t side) {
    return [side](const Call& call) -> BoundFunction {
        call.require(call[0].id == TypeId::Map);
        return {array_type(without_low_cardinality(call[0].inner()->children[side])), [side](const Operands& in) {
                    const ColumnPtr maps = in[0].full();
                    return make_array(maps->offsets, without_low_cardinality(maps->children[0].children[side]));
                }};
    };
}

BoundFunction bind_map_from_arrays(const Call& call) {
    call.require(call[0].id == TypeId::Array && call[1].id == TypeId::Array && !is_nullable(*call[0].inner()));
    return bind_formula("CAST((_1, _2), " + quote(map_type(call[0].inner(), call[1].inner())->name) + ")", call);
}

BoundFunction bind_map(const Call& call) {
    call.require(call.size() % 2 == 0);
    std::string sides[2];
    for (size_t i = 0; i < call.size(); ++i)
        sides[i % 2] += (i < 2 ? "_" : ", _") + std::to_string(i + 1);
    return bind_formula("mapFromArrays([" + sides[0] + "], [" + sides[1] + "])", call);
}

BoundFunction bind_json_paths(const Call& call) {
    call.require(call[0].id == TypeId::JSON);
    return array_function(string_type(), [](const Operands& in, size_t i, Column& paths) {
        for (const JsonEntry& entry : unpack_json(in[0].type(), in[0].text(i)))
            paths.push_bytes(entry.path);
    });
}

} // namespace

Functions tuple_functions() {
    constexpr unsigned sees_all = sees_nulls | sees_low_cardinality;
    return {
        {"tuple", 0, any_number, bind_tuple, sees_all},
        {"tupleElement", 2, 3, bind_subcolumn, sees_all},
        {"getSubcolumn", 2, 2, bind_subcolumn, sees_all, {"variantElement", "dynamicElement"}},
        {"map", 0, any_number, bind_map, sees_all},
        {"mapFromArrays", 2, 2, bind_map_from_arrays, sees_all, {"map_from_arrays"}},
        {"mapKeys", 1, 1, map_side(0), sees_low_cardinality},
        {"mapValues", 1, 1, map_side(1), sees_low_cardinality},
        {"mapContainsKey", 2, 2, formula("has(mapKeys(_1), _2)"), sees_nulls, {"mapContains"}},
        {"mapContainsValue", 2, 2, formula("has(mapValues(_1), _2)"), sees_nulls},
        {"mapContainsValueLike", 2, 2, formula("arrayExists(value -> value LIKE _2, mapValues(_1))")},
        {"mapContainsKeyLike", 2, 2, formula("arrayExists(key -> key LIKE _2, mapKeys(_1))")},
        {"mapConcat", 2, 2,
         formula("mapFromArrays(arrayConcat(mapKeys(_1), mapKeys(_2)), arrayConcat(mapValues(_1), mapValues(_2)))")},
        {"mapUpdate", 2, 2, formula("mapConcat(mapFilter((key, value) -> NOT mapContainsKey(_2, key), _1), _2)")},
        {"mapExtractKeyLike", 2, 2, formula("mapFilter((key, value) -> key LIKE _2, _1)")},
        {"JSONAllPaths", 1, 1, bind_json_paths},
    };
}

} // namespace parts
