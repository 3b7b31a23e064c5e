#include "lib/expr/cast.h"

#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/types/binary_type.h"
#include "formats/column/types/qbit.h"
#include "lib/expr/cast_json.h"
#include "lib/expr/cast_scalar.h"
#include "lib/expr/compare.h"
#include "lib/expr/text_parser.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/value_text.h"

#include <algorithm>

// Must agree with ClickHouse's FunctionCast.

namespace parts {
namespace {

Column cast_plain(const Column& from, const TypePtr& to, const ExprContext& context);

Column cast_to_string(const Column& from, const ExprContext& context) {
    if (from.type->id != TypeId::FixedString)
        return column_texts(from, TextStyle::plain, context);
    return generate_strings(from.size(), [&](size_t row, Bytes& out) {
        put_bytes(out, from.bytes_at(row).substr(0, from.bytes_at(row).find_last_not_of('\0') + 1));
    });
}

Column cast_to_nullable(const Column& from, const TypePtr& to, const ExprContext& context) {
    Bytes nulls;
    if (from.type->is_string() && to->inner()->id != TypeId::String && !to->inner()->is_enum()) {
        Column values = parse_strings(from, to->inner(), context, &nulls);
        return with_nulls(std::move(values), std::move(nulls));
    }
    nulls.append_zeros(from.size());
    return with_nulls(cast_plain(from, to->inner(), context), std::move(nulls));
}

Column cast_from_nullable(const Column& from, const TypePtr& to, const ExprContext& context) {
    const RowList present = rows_where(view(from.data), false);
    if (present.size() == from.size())
        return cast_plain(from.children.front(), to, context);
    if (to->id != TypeId::Nullable && to->id != TypeId::Variant && to->id != TypeId::Dynamic)
        throw Error::usage("NULL cannot be converted to " + to->name);
    return scatter(cast_plain(take(from.children.front(), present), to, context), present, from.size());
}

/// Elements go by name if both tuples have names, and otherwise by position.
Column cast_tuple(const Column& from, const TypePtr& to, const ExprContext& context) {
    const auto& names = from.type->child_names;
    const bool by_name = !names.empty() && !to->child_names.empty();
    if (!by_name && from.children.size() != to->children.size())
        refuse_cast(*from.type, *to);
    std::vector<Column> elements;
    for (size_t i = 0; i < to->children.size(); ++i) {
        const size_t source =
            by_name ? static_cast<size_t>(std::ranges::find(names, to->child_names[i]) - names.begin()) : i;
        elements.push_back(source < from.children.size() ? cast_plain(from.children[source], to->children[i], context)
                                                         : default_values(to->children[i], from.size()));
    }
    return make_tuple(to, std::move(elements), from.size());
}

Column cast_list(const Column& from, const TypePtr& to, const ExprContext& context) {
    Column out(to);
    out.offsets = from.offsets;
    const Column& items = from.children.front();
    // A Map's entries pair up with a Tuple's elements by position.
    const bool entries = (to->id == TypeId::Map || from.type->id == TypeId::Map) && items.type->id == TypeId::Tuple;
    out.children.front() = entries
                               ? cast_plain(with_type(items, tuple_type(items.type->children)), to->inner(), context)
                               : cast_plain(items, to->inner(), context);
    return out;
}

Column map_from_arrays(const Column& from, const TypePtr& to, const ExprContext& context) {
    const auto& arrays = from.children;
    if (arrays.size() != 2 || arrays[0].type->id != TypeId::Array || arrays[1].type->id != TypeId::Array)
        refuse_cast(*from.type, *to);
    if (!std::ranges::equal(arrays[0].offsets, arrays[1].offsets))
        throw Error::usage("the keys and the values of a Map differ in number");
    Column out(to);
    out.offsets = arrays[0].offsets;
    for (size_t i = 0; i < 2; ++i)
        out.children[0].children[i] = cast_plain(arrays[i].children[0], to->inner()->children[i], context);
    return out;
}

Column cast_to_variant(const Column& from, const TypePtr& to) {
    Bytes tag;
    if (to->id == TypeId::Dynamic) {
        write_binary_type(*from.type, tag);
    } else {
        const auto member = std::ranges::find(to->children, from.type->name, &Type::name);
        // ClickHouse tries to read a String as the other members first.
        if (member == to->children.end() || (from.type->id == TypeId::String && to->children.size() > 1))
            refuse_cast(*from.type, *to);
        tag.push_back(static_cast<char>(member - to->children.begin()));
    }
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row) {
        put_bytes(out.data, view(tag));
        write_value(from, row, out.data);
        out.offsets.push_back(out.data.size());
    }
    return out;
}

Column cast_from_variant(const Column& from, const TypePtr& to, const ExprContext& context) {
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row) {
        const TypedValue held = unpack_variant(*from.type, from.bytes_at(row));
        if (!held.type) {
            out.append_defaults(1);
            continue;
        }
        Column value(held.type);
        ByteReader in(held.bytes);
        read_value(in, value);
        out.append(cast_column(value, to, context));
    }
    return out;
}

Column cast_from_string(const Column& from, const TypePtr& to, const ExprContext& context) {
    if (from.type->id == TypeId::FixedString && from.type->width == 16 && to->id == TypeId::IPv6)
        return with_type(from, to);
    return parse_strings(from, to, context);
}

/// Neither type has LowCardinality.
Column cast_plain(const Column& from, const TypePtr& to, const ExprContext& context) {
    const Type& type = *from.type;
    if (type.name == to->name)
        return from;
    if (type.id == TypeId::Nothing)
        return default_values(to, from.size());
    if (type.id == TypeId::Nullable)
        return cast_from_nullable(from, to, context);
    if (type.id == TypeId::Variant || type.id == TypeId::Dynamic)
        return cast_from_variant(from, to, context);
    if (to->id == TypeId::Nullable)
        return cast_to_nullable(from, to, context);
    if (to->id == TypeId::Variant || to->id == TypeId::Dynamic)
        return cast_to_variant(from, to);
    if (type.id == TypeId::JSON && to->id == TypeId::JSON)
        return cast_json(from, to, context);
    if (is_qbit(type))
        return cast_plain(qbit_as_array(from), to, context);
    if (is_qbit(*to))
        return qbit_of_array(cast_plain(from, array_type(bit_planes_of(*to).element), context), to);
    if (to->id == TypeId::String)
        return with_type(cast_to_string(from, context), to);
    if (type.is_string())
        return cast_from_string(from, to, context);
    if (type.id == TypeId::Tuple && to->id == TypeId::Tuple)
        return cast_tuple(from, to, context);
    if (type.id == TypeId::Tuple && to->id == TypeId::Map)
        return map_from_arrays(from, to, context);
    if (type.layout == Layout::array && to->layout == Layout::array)
        return cast_list(from, to, context);
    if (type.layout != Layout::fixed || to->layout != Layout::fixed)
        refuse_cast(type, *to);
    return cast_scalar(from, to, TimeZone::of(to->timezone.empty() ? type : *to, context));
}

/// Converts a run of rows at once, and halves it where a value makes the conversion fail.
void cast_what_converts(const Column& from, const ExprContext& context, Column& out, uint8_t* fits) {
    try {
        out.append(cast_plain(from, out.type, context));
    } catch (const Error& error) {
        if (error.kind != ErrorKind::usage)
            throw;
        if (from.size() == 1) {
            out.append_defaults(1);
            *fits = 0;
            return;
        }
        const size_t half = from.size() / 2;
        cast_what_converts(slice(from, 0, half), context, out, fits);
        cast_what_converts(slice(from, half, from.size()), context, out, fits + half);
    }
}

/// Clears `fits` where a value changes.
Column cast_plain_exactly(const Column& from, const TypePtr& to, const ExprContext& context, uint8_t* fits) {
    const size_t rows = from.size();
    if (from.type->id == TypeId::Nullable) {
        const RowList present = rows_where(view(from.data), false);
        std::vector<uint8_t> present_fits(present.size(), 1);
        const Column values =
            cast_plain_exactly(take(from.children.front(), present), to, context, present_fits.data());
        for (size_t row = 0, next = 0; row < rows; ++row)
            fits[row] &= from.data[row] == 0 ? present_fits[next++] : static_cast<uint8_t>(to->id == TypeId::Nullable);
        return scatter(values, present, rows);
    }
    if (to->id == TypeId::Nullable)
        return cast_plain(cast_plain_exactly(from, to->inner(), context, fits), to, context);
    if (to->id == TypeId::Tuple && from.type->id == TypeId::Tuple && from.children.size() == to->children.size()) {
        std::vector<Column> elements;
        for (size_t i = 0; i < from.children.size(); ++i)
            elements.push_back(cast_plain_exactly(from.children[i], to->children[i], context, fits));
        return make_tuple(to, std::move(elements), rows);
    }
    if (from.type->is_string() && !to->is_enum() && !to->is_string()) {
        Column out = cast_plain(from, to, context);
        Bytes failures;
        if (to->is_integer())
            parse_strings(from, to, context, &failures);
        for (const uint32_t row : rows_where(view(failures), true))
            fits[row] = 0;
        return out;
    }
    Column out(to);
    cast_what_converts(from, context, out, fits);
    const bool loses_time_of_day = is_date_time(*from.type) && is_date(*to);
    if (directly_comparable(*from.type, *to) || loses_time_of_day) {
        const Operand result =
            loses_time_of_day ? Operand::of(cast_plain(out, from.type, context)) : Operand::over(out);
        const Integers order = compare_operands(Operand::over(from), result);
        for (size_t row = 0; row < rows; ++row)
            if (order[row] == -1 || order[row] == 1)
                fits[row] = 0;
    }
    return out;
}

size_t tuple_depth(const Type& type) {
    return type.id == TypeId::Tuple && !type.children.empty() ? 1 + tuple_depth(*type.inner()) : 0;
}

} // namespace

Column cast_column(const Column& from, const TypePtr& to, const ExprContext& context) {
    if (from.type->name == to->name)
        return from;
    const TypePtr plain = without_low_cardinality(to);
    if (contains_type(*from.type, TypeId::LowCardinality))
        return with_type(cast_plain(without_low_cardinality(from), plain, context), to);
    return with_type(cast_plain(from, plain, context), to);
}

Column cast_exactly(const Column& from, const TypePtr& to, const ExprContext& context, Buffer<uint8_t>& fits) {
    fits.resize(from.size());
    std::ranges::fill(fits, 1);
    return with_type(
        cast_plain_exactly(without_low_cardinality(from), without_low_cardinality(to), context, fits.data()), to);
}

Column set_members(const Column& constant, const TypePtr& type, const ExprContext& context) {
    Column members(type);
    const auto add = [&](const Column& candidates) {
        Buffer<uint8_t> fits;
        const Column converted = cast_exactly(candidates, type, context, fits);
        for (size_t row = 0; row < fits.size(); ++row)
            if (fits[row] != 0 && !is_null_at(converted, row))
                members.append(converted, row, row + 1);
    };
    if (constant.type->id == TypeId::Array && type->id != TypeId::Array)
        add(constant.children.front());
    else if (constant.type->id == TypeId::Tuple &&
             (type->id != TypeId::Tuple || tuple_depth(*constant.type) > tuple_depth(*type)))
        std::ranges::for_each(constant.children, add);
    else
        add(constant);
    return members;
}

} // namespace parts
