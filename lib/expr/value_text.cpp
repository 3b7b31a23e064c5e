#include "lib/expr/value_text.h"

#include "formats/base/error.h"
#include "formats/column/types/qbit.h"
#include "lib/expr/operand.h"
#include "lib/expr/scalar_text.h"
#include "lib/expr/semi_structured_text.h"
#include "lib/expr/text_columns.h"
#include "lib/expr/text_parser.h"

#include <algorithm>

namespace parts {
namespace {

Column take_texts(const Column& texts, std::span<const uint32_t> rows) {
    Column taken = take(texts, rows);
    taken.data.reserve(0);
    return taken;
}

Column nulls_for_non_finite(const Column& texts) {
    return write_texts(texts.size(), texts.data.size() + texts.size(), [&](size_t row, char* at) {
        const char last = texts.bytes_at(row).back(); // Of nan or inf.
        return last == 'n' || last == 'f' ? std::copy_n("null", 4, at) : copy_texts(at, texts, row, row + 1);
    });
}

Column styled_scalar_texts(const Column& column, TextStyle style, const ExprContext& context) {
    const Type& type = *column.type;
    Column bare = scalar_texts(column, context);
    if (type.is_float() && style == TextStyle::json)
        return nulls_for_non_finite(bare);
    if (type.is_number() || type.id == TypeId::Interval || style <= TextStyle::escaped)
        return bare;
    return styled_texts(bare, style);
}

Column enum_texts(const Column& column, TextStyle style) {
    const auto& items = column.type->enum_items;
    // The labels are styled once, unless there are more of them than rows.
    const bool by_label = items.size() < column.size();
    Column labels(simple_type(TypeId::String));
    if (by_label)
        for (const EnumItem& item : items)
            labels.push_bytes(item.label);
    RowList positions;
    for (const int64_t value : integers(Operand::over(column))) {
        const auto item = std::ranges::lower_bound(items, value, {}, &EnumItem::value);
        if (item == items.end() || item->value != value)
            throw Error::damaged(std::to_string(value) + " is not a value of " + column.type->name);
        if (by_label)
            positions.push_back(static_cast<uint32_t>(item - items.begin()));
        else
            labels.push_bytes(item->label);
    }
    return by_label ? take_texts(styled_texts(labels, style), positions) : styled_texts(labels, style);
}

/// What lies under a NULL need not be a value of the type, so it is never printed.
Column nullable_texts(const Column& column, TextStyle style, const ExprContext& context) {
    const RowList present = rows_where(view(column.data), false);
    if (present.size() == column.size())
        return column_texts(column.children[0], style, context);
    const Column values = column_texts(take(column.children[0], present), style, context);
    const Column null = string_value(null_text(style));
    size_t next = 0;
    return write_texts(column.size(), values.data.size() + column.size() * null.data.size(), [&](size_t row, char* at) {
        if (column.data[row] != 0)
            return copy_texts(at, null, 0, 1);
        ++next;
        return copy_texts(at, values, next - 1, next);
    });
}

Column dictionary_texts(const Column& column, TextStyle style, const ExprContext& context) {
    const Column& keys = column.children[0];
    if (keys.size() >= column.size())
        return column_texts(take(keys, column.values<uint32_t>()), style, context);
    return take_texts(column_texts(keys, style, context), column.values<uint32_t>());
}

TextStyle nested_style(TextStyle style) {
    return style == TextStyle::json ? style : TextStyle::quoted;
}

/// `items` has the text of every item of the arrays in `lists`.
Column list_texts(const Column& lists, const Column& items, char open, char close) {
    const uint64_t* const bounds = lists.offsets.data();
    const uint64_t* const starts = items.offsets.data();
    const char* const bytes = items.data.data();
    return write_texts(lists.size(), items.data.size() + items.size() + 2 * lists.size(), [=](size_t row, char* at) {
        const size_t begin = bounds[row];
        const size_t end = bounds[row + 1];
        *at++ = open;
        for (size_t item = begin; item < end; ++item) {
            at = copy_padded(at, bytes + starts[item], starts[item + 1] - starts[item]);
            *at++ = ',';
        }
        at -= begin == end ? 0 : 1;
        *at++ = close;
        return at;
    });
}

Column map_texts(const Column& column, TextStyle style, const ExprContext& context) {
    const Column& entries = column.children[0];
    const TextField fields[] = {
        {"", style == TextStyle::json
                 ? styled_texts(column_texts(entries.children[0], TextStyle::plain, context), style)
                 : column_texts(entries.children[0], TextStyle::quoted, context)},
        {":", column_texts(entries.children[1], nested_style(style), context)}};
    return list_texts(column, join_texts(fields, "", entries.size()), '{', '}');
}

/// CSV gives each element a field of its own.
Column tuple_texts(const Column& column, TextStyle style, const ExprContext& context) {
    const bool named = style == TextStyle::json && !column.type->child_names.empty();
    const std::string_view json_brackets = named ? "{}" : "[]";
    const std::string_view brackets = style == TextStyle::json ? json_brackets : "()";
    const bool enclosed = style != TextStyle::csv;
    std::vector<TextField> fields;
    for (size_t i = 0; i < column.children.size(); ++i) {
        std::string lead(i != 0 ? "," : brackets.substr(0, enclosed ? 1 : 0));
        if (named)
            lead += format_value(string_value(column.type->child_names[i]), 0, style) + ":";
        fields.push_back({lead, column_texts(column.children[i], enclosed ? nested_style(style) : style, context)});
    }
    return join_texts(fields, enclosed ? brackets.substr(fields.empty() ? 0 : 1) : "", column.size());
}

} // namespace

std::string_view null_text(TextStyle style) {
    switch (style) {
    case TextStyle::json: return "null";
    case TextStyle::escaped:
    case TextStyle::csv: return "\\N";
    default: return "NULL";
    }
}

Column column_texts(const Column& column, TextStyle style, const ExprContext& context) {
    if (style == TextStyle::csv && column.type->layout == Layout::array)
        return styled_texts(column_texts(column, TextStyle::plain, context), style);
    // Unlike an array, a QBit has the same text in every format.
    if (is_qbit(*column.type))
        return column_texts(qbit_as_array(column), TextStyle::quoted, context);
    switch (column.type->id) {
    case TypeId::Nothing: return join_texts({}, null_text(style), column.size());
    case TypeId::String:
    case TypeId::FixedString:
    case TypeId::AggregateFunction: return styled_texts(column, style);
    case TypeId::Enum8:
    case TypeId::Enum16: return enum_texts(column, style);
    case TypeId::Nullable: return nullable_texts(column, style, context);
    case TypeId::LowCardinality: return dictionary_texts(column, style, context);
    case TypeId::Array:
        return list_texts(column, column_texts(column.children[0], nested_style(style), context), '[', ']');
    case TypeId::Map: return map_texts(column, style, context);
    case TypeId::Tuple: return tuple_texts(column, style, context);
    case TypeId::Variant:
    case TypeId::Dynamic: return variant_texts(column, style, context);
    case TypeId::JSON:
        return style == TextStyle::json ? json_texts(column, context)
                                        : styled_texts(json_texts(column, context), style);
    default: return styled_scalar_texts(column, style, context);
    }
}

std::string format_value(const Column& column, size_t row, TextStyle style, const ExprContext& context) {
    return std::string(view(column_texts(slice(column, row, row + 1), style, context).data));
}

Column parse_value(std::string_view text, const TypePtr& type, const ExprContext& context) {
    return with_type(parse_strings(string_value(text), without_low_cardinality(type), context), type);
}

} // namespace parts
