#include "lib/expr/lossless.h"

#include "formats/base/error.h"
#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/encodings/row_binary.h"
#include "lib/expr/cast.h"
#include "lib/expr/operand.h"
#include "lib/expr/value_text.h"

#include <algorithm>

namespace parts {
namespace {

bool keeps_plain_values(const Column& from, const Column& to, const ExprContext& context);

bool holds_any_type(const Type& type) {
    return type.id == TypeId::Variant || type.id == TypeId::Dynamic;
}

bool keeps_nullable_values(const Column& from, const Column& to, const ExprContext& context) {
    const bool from_has_nulls = from.type->id == TypeId::Nullable;
    const bool to_has_nulls = to.type->id == TypeId::Nullable;
    if (from_has_nulls && to_has_nulls) {
        const RowList present = rows_where(view(from.data), false);
        return std::ranges::equal(present, rows_where(view(to.data), false)) &&
               keeps_plain_values(take(from.children[0], present), take(to.children[0], present), context);
    }
    return rows_where(view((from_has_nulls ? from : to).data), true).empty() &&
           keeps_plain_values(from_has_nulls ? from.children[0] : from, to_has_nulls ? to.children[0] : to, context);
}

bool keeps_held_values(const Column& from, const Column& to, const ExprContext& context) {
    for (size_t row = 0; row < from.size(); ++row) {
        const TypedValue held = unpack_variant(*from.type, from.bytes_at(row));
        if (!held.type) {
            if (!is_null_at(to, row))
                return false;
            continue;
        }
        Column value(held.type);
        ByteReader in(held.bytes);
        read_value(in, value);
        if (!keeps_values(value, slice(to, row, row + 1), context))
            return false;
    }
    return true;
}

bool keeps_elements(const Column& from, const Column& to, bool by_name, const ExprContext& context) {
    const std::vector<std::string>& names = to.type->child_names;
    for (size_t i = 0; i < from.children.size(); ++i) {
        const size_t place = by_name ? std::ranges::find(names, from.type->child_names[i]) - names.begin() : i;
        if (place >= to.children.size() || !keeps_plain_values(from.children[i], to.children[place], context))
            return false;
    }
    return true;
}

/// A number that has wrapped round into the other sign would also wrap back.
bool changes_sign(const Column& from, const Column& to) {
    const auto is_stored_integer = [](const Type& type) { return type.layout == Layout::fixed && !type.is_float(); };
    if (!is_stored_integer(*from.type) || !is_stored_integer(*to.type) ||
        from.type->stored_signed() == to.type->stored_signed())
        return false;
    const Column& with_sign = from.type->stored_signed() ? from : to;
    for (size_t row = 0; row < with_sign.size(); ++row)
        if ((with_sign.bytes_at(row).back() & 0x80) != 0)
            return true;
    return false;
}

bool converts_back(const Column& from, const Column& to, const ExprContext& context) try {
    const Column back = cast_column(to, from.type, context);
    if (from.type->layout == Layout::fixed && view(back.data) == view(from.data))
        return true;
    // The float nearest to 0.29 lies below it, and is cut to 0.28 on its way back.
    const bool may_be_cut = from.type->id == TypeId::Decimal && to.type->is_float();
    const auto text = [&](const Column& column, size_t row) {
        return format_value(column, row, TextStyle::plain, context);
    };
    for (size_t row = 0; row < from.size(); ++row)
        if (compare_rows(from, row, back, row) != 0 && !(may_be_cut && text(from, row) == text(to, row)))
            return false;
    return true;
} catch (const Error&) {
    return false;
}

/// Neither has LowCardinality.
bool keeps_plain_values(const Column& from, const Column& to, const ExprContext& context) {
    const Type& old_type = *from.type;
    const Type& new_type = *to.type;
    if (old_type.name == new_type.name || from.size() == 0 || holds_any_type(new_type))
        return true;
    if (holds_any_type(old_type))
        return keeps_held_values(from, to, context);
    if (old_type.id == TypeId::Nullable || new_type.id == TypeId::Nullable)
        return keeps_nullable_values(from, to, context);
    if (new_type.id == TypeId::String || (old_type.id == TypeId::JSON && new_type.id == TypeId::JSON))
        return true;
    if (old_type.id == TypeId::Tuple && new_type.id == TypeId::Tuple)
        return keeps_elements(from, to, !old_type.child_names.empty() && !new_type.child_names.empty(), context);
    if (old_type.layout == Layout::array && new_type.layout == Layout::array)
        return (old_type.id == TypeId::Map || new_type.id == TypeId::Map) && old_type.inner()->id == TypeId::Tuple
                   ? keeps_elements(from.children[0], to.children[0], false, context)
                   : keeps_plain_values(from.children[0], to.children[0], context);
    return !changes_sign(from, to) && converts_back(from, to, context);
}

} // namespace

bool keeps_values(const Column& from, const Column& to, const ExprContext& context) {
    if (without_low_cardinality(from.type)->name == without_low_cardinality(to.type)->name)
        return true;
    if (contains_type(*from.type, TypeId::LowCardinality) || contains_type(*to.type, TypeId::LowCardinality))
        return keeps_plain_values(without_low_cardinality(from), without_low_cardinality(to), context);
    return keeps_plain_values(from, to, context);
}

} // namespace parts
