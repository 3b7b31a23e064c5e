#include "lib/expr/cast.h"
#include "lib/expr/operand.h"

#include <algorithm>

// Must agree with ClickHouse's getLeastSupertype.

namespace parts {
namespace {

using TypeList = std::vector<TypePtr>;

template <class Test>
bool all_types(const TypeList& types, Test test) {
    return std::ranges::all_of(types, [&](const TypePtr& type) { return test(*type); });
}

size_t count_id(const TypeList& types, TypeId id) {
    return static_cast<size_t>(std::ranges::count_if(types, [id](const TypePtr& type) { return type->id == id; }));
}

/// The common type of what `wrapper` holds in those that have it, and of the others.
TypePtr common_unwrapped(TypeList types, TypeId wrapper) {
    for (TypePtr& type : types)
        if (type->id == wrapper)
            type = type->inner();
    return common_type(types);
}

TypePtr common_tuple(const TypeList& types) {
    const Type& first = *types.front();
    if (!all_types(types, [&](const Type& type) { return type.children.size() == first.children.size(); }))
        return nullptr;
    TypeList elements;
    for (size_t i = 0; i < first.children.size(); ++i) {
        TypeList candidates;
        for (const TypePtr& type : types)
            candidates.push_back(type->children[i]);
        if (!elements.emplace_back(common_type(candidates)))
            return nullptr;
    }
    const bool same_names = all_types(types, [&](const Type& type) { return type.child_names == first.child_names; });
    return tuple_type(elements, same_names ? first.child_names : std::vector<std::string>());
}

TypePtr common_date(const TypeList& types) {
    if (all_types(types, is_date))
        return simple_type(TypeId::Date32);
    const auto detail = [](const TypePtr& type) { return std::pair(type->id, type->scale); };
    const TypePtr& finest = *std::ranges::max_element(types, {}, detail);
    return finest->id == TypeId::DateTime && count_id(types, TypeId::Date32) != 0 ? date_time64_type(0, "") : finest;
}

TypePtr common_decimal(const TypeList& types) {
    if (!all_types(types, [](const Type& type) { return type.width <= 8 || type.id == TypeId::Decimal; }))
        return nullptr;
    if (!all_types(types, [](const Type& type) { return !type.is_float(); }))
        return nullptr;
    uint32_t scale = 0;
    uint32_t integer_digits = 0;
    size_t width = 0;
    for (const TypePtr& type : types) {
        scale = std::max(scale, type->scale);
        if (type->id == TypeId::Decimal)
            width = std::max(width, type->width);
        else if (type->width == 8)
            integer_digits = std::max(integer_digits, type->id == TypeId::Int64 ? 19U : 20U);
        else
            integer_digits =
                std::max(integer_digits, type->width == 4 ? 10U : 1 + 2 * static_cast<uint32_t>(type->width));
    }
    for (; width <= 32; width *= 2)
        if (decimal_of_width(width, 0)->precision >= scale + integer_digits)
            return decimal_of_width(width, scale);
    return nullptr;
}

TypePtr common_number(const TypeList& types) {
    size_t signed_width = 0;
    size_t unsigned_width = 0;
    size_t float_width = 0;
    for (const TypePtr& type : types) {
        size_t& integer_width = type->is_signed_integer() ? signed_width : unsigned_width;
        size_t& width = type->is_float() ? float_width : integer_width;
        width = std::max(width, type->width);
    }
    if (float_width != 0) {
        const size_t width = std::max(float_width, 2 * std::max(signed_width, unsigned_width));
        return width > 8 ? nullptr : simple_type(width == 8 ? TypeId::Float64 : TypeId::Float32);
    }
    if (signed_width == 0)
        return integer_type(false, unsigned_width);
    if (signed_width > unsigned_width)
        return integer_type(true, signed_width);
    return unsigned_width == 8 || unsigned_width == 32 ? nullptr : integer_type(true, 2 * unsigned_width);
}

TypePtr common_container(const TypeList& types) {
    const TypeId id = types.front()->id;
    if (count_id(types, id) != types.size())
        return nullptr;
    if (id == TypeId::Tuple)
        return common_tuple(types);
    const TypePtr item = common_unwrapped(types, id);
    if (!item)
        return nullptr;
    return id == TypeId::Array ? array_type(item) : map_type(item->children[0], item->children[1]);
}

} // namespace

TypePtr common_type(const std::vector<TypePtr>& all) {
    TypeList types = all;
    std::erase_if(types, [](const TypePtr& type) { return type->id == TypeId::Nothing; });
    if (types.empty())
        return simple_type(TypeId::Nothing);
    if (all_types(types, [&](const Type& type) { return type.name == types.front()->name; }) ||
        count_id(types, TypeId::UInt8) == types.size())
        return types.front();
    if (const size_t dictionaries = count_id(types, TypeId::LowCardinality); dictionaries != 0) {
        const TypePtr inner = common_unwrapped(types, TypeId::LowCardinality);
        return inner && dictionaries == types.size() ? low_cardinality_type(inner) : inner;
    }
    if (count_id(types, TypeId::Nullable) != 0) {
        const TypePtr inner = common_unwrapped(types, TypeId::Nullable);
        return inner && can_be_nullable(*inner) ? nullable_type(inner) : nullptr;
    }
    if (types.front()->id >= TypeId::Array && types.front()->id <= TypeId::Map)
        return common_container(types);
    if (all_types(types, [](const Type& type) { return type.is_string() || type.is_enum(); }))
        return all_types(types, [](const Type& type) { return type.is_enum(); }) ? nullptr
                                                                                 : simple_type(TypeId::String);
    if (all_types(types, is_date_or_time))
        return common_date(types);
    if (count_id(types, TypeId::IPv4) + count_id(types, TypeId::IPv6) == types.size())
        return simple_type(TypeId::IPv6);
    if (!all_types(types, [](const Type& type) { return type.is_number(); }))
        return nullptr;
    return count_id(types, TypeId::Decimal) != 0 ? common_decimal(types) : common_number(types);
}

} // namespace parts
