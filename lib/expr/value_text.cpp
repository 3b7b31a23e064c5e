#include "lib/expr/value_text.h"

#include "formats/column/row_binary.h"
#include "formats/column/semi_structured.h"
#include "lib/expr/operand.h"
#include "lib/expr/scalar_text.h"
#include "lib/expr/text_parser.h"

#include <algorithm>

namespace parts {
namespace {

std::string_view null_text(TextStyle style) {
    switch (style) {
    case TextStyle::json: return "null";
    case TextStyle::escaped:
    case TextStyle::csv: return "\\N";
    default: return "NULL";
    }
}

/// Writes the text of `inner` as a string of the given style.
TextWriter as_string(TextWriter inner, TextStyle style) {
    return [inner = std::move(inner), style](const Column& column, size_t row, Bytes& out) {
        Bytes text;
        inner(column, row, text);
        put_styled(out, view(text), style);
    };
}

TextWriter styled_scalar_writer(const Type& type, TextStyle style, const ExprContext& context) {
    TextWriter bare = scalar_writer(type, context);
    if (type.is_float() && style == TextStyle::json)
        return [bare](const Column& column, size_t row, Bytes& out) {
            const size_t start = out.size();
            bare(column, row, out);
            if (out.back() == 'n' || out.back() == 'f') { // nan, inf
                out.resize(start);
                put_bytes(out, "null");
            }
        };
    if (type.is_number() || type.id == TypeId::Interval || style <= TextStyle::escaped)
        return bare;
    return [bare, quote = style == TextStyle::quoted ? '\'' : '"'](const Column& column, size_t row, Bytes& out) {
        out.push_back(quote);
        bare(column, row, out);
        out.push_back(quote);
    };
}

std::string_view enum_label(const Column& column, size_t row) {
    const auto& items = column.type->enum_items;
    const int64_t value = integer_at(column, row);
    const auto item = std::ranges::lower_bound(items, value, {}, &EnumItem::value);
    if (item == items.end() || item->value != value)
        throw Error::damaged(std::to_string(value) + " is not a value of " + column.type->name);
    return item->label;
}

TextStyle nested_style(TextStyle style) {
    return style == TextStyle::json ? style : TextStyle::quoted;
}

TextWriter list_writer(TextWriter item, std::string_view brackets) {
    return [item = std::move(item), brackets](const Column& column, size_t row, Bytes& out) {
        out.push_back(brackets[0]);
        for (size_t i = column.offsets[row]; i < column.offsets[row + 1]; ++i) {
            if (i != column.offsets[row])
                out.push_back(',');
            item(column.children.front(), i, out);
        }
        out.push_back(brackets[1]);
    };
}

TextWriter map_writer(const Type& entry, TextStyle style, const ExprContext& context) {
    const TextWriter key = style == TextStyle::json
                               ? as_string(text_writer(entry.children[0], TextStyle::plain, context), style)
                               : text_writer(entry.children[0], TextStyle::quoted, context);
    const TextWriter value = text_writer(entry.children[1], nested_style(style), context);
    return list_writer(
        [key, value](const Column& entries, size_t row, Bytes& out) {
            key(entries.children[0], row, out);
            out.push_back(':');
            value(entries.children[1], row, out);
        },
        "{}");
}

/// CSV gives each element a field of its own.
TextWriter tuple_writer(const Type& type, TextStyle style, const ExprContext& context) {
    const bool named = style == TextStyle::json && !type.child_names.empty();
    const std::string_view json_brackets = named ? "{}" : "[]";
    const std::string_view brackets = style == TextStyle::json ? json_brackets : "()";
    const bool enclosed = style != TextStyle::csv;
    std::vector<TextWriter> elements;
    for (const TypePtr& element : type.children)
        elements.push_back(text_writer(element, enclosed ? nested_style(style) : style, context));
    return [elements, named, brackets, enclosed](const Column& column, size_t row, Bytes& out) {
        if (enclosed)
            out.push_back(brackets[0]);
        for (size_t i = 0; i < elements.size(); ++i) {
            if (i != 0)
                out.push_back(',');
            if (named) {
                put_styled(out, column.type->child_names[i], TextStyle::json);
                out.push_back(':');
            }
            elements[i](column.children[i], row, out);
        }
        if (enclosed)
            out.push_back(brackets[1]);
    };
}

void write_typed_value(const TypedValue& value, TextStyle style, const ExprContext& context, Bytes& out) {
    if (!value.type)
        return put_bytes(out, null_text(style));
    Column column(value.type);
    ByteReader in(value.bytes);
    read_value(in, column);
    text_writer(value.type, style, context)(column, 0, out);
}

/// Ascending paths become nested objects. `open` is the part of the last path whose objects are not closed yet.
void write_json_object(const std::vector<JsonEntry>& entries, const ExprContext& context, Bytes& out) {
    std::string_view open;
    const auto put_key = [&out](std::string_view key) {
        if (out.back() != '{')
            out.push_back(',');
        put_styled(out, key, TextStyle::json);
        out.push_back(':');
    };
    const auto close_objects_outside = [&](std::string_view path) {
        for (; !path.starts_with(open); out.push_back('}'))
            open = open.substr(0, open.substr(0, open.size() - 1).rfind('.') + 1);
    };
    out.push_back('{');
    for (const JsonEntry& entry : entries) {
        const std::string_view path = entry.path;
        const TypedValue& value = entry.value;
        close_objects_outside(path);
        for (size_t dot = 0; (dot = path.find('.', open.size())) != std::string_view::npos; out.push_back('{')) {
            put_key(path.substr(open.size(), dot - open.size()));
            open = path.substr(0, dot + 1);
        }
        put_key(path.substr(open.size()));
        write_typed_value(value, TextStyle::json, context, out);
    }
    close_objects_outside("");
    out.push_back('}');
}

TextWriter json_writer(TextStyle style, const ExprContext& context) {
    const TextWriter object = [context](const Column& column, size_t row, Bytes& out) {
        write_json_object(unpack_json(*column.type, column.bytes_at(row)), context, out);
    };
    return style == TextStyle::json ? object : as_string(object, style);
}

TextWriter nullable_writer(TextWriter inner, TextStyle style) {
    return [inner = std::move(inner), null = null_text(style)](const Column& column, size_t row, Bytes& out) {
        if (column.data[row] != 0)
            put_bytes(out, null);
        else
            inner(column.children.front(), row, out);
    };
}

} // namespace

TextWriter text_writer(const TypePtr& type, TextStyle style, const ExprContext& context) {
    if (style == TextStyle::csv && type->layout == Layout::array)
        return as_string(text_writer(type, TextStyle::plain, context), style);
    switch (type->id) {
    case TypeId::Nothing: return [style](const Column&, size_t, Bytes& out) { put_bytes(out, null_text(style)); };
    case TypeId::String:
    case TypeId::FixedString:
    case TypeId::AggregateFunction:
        return [style](const Column& column, size_t row, Bytes& out) { put_styled(out, column.bytes_at(row), style); };
    case TypeId::Enum8:
    case TypeId::Enum16:
        return
            [style](const Column& column, size_t row, Bytes& out) { put_styled(out, enum_label(column, row), style); };
    case TypeId::Nullable: return nullable_writer(text_writer(type->inner(), style, context), style);
    case TypeId::LowCardinality:
        return [keys = text_writer(type->inner(), style, context)](const Column& column, size_t row, Bytes& out) {
            keys(column.children.front(), column.values<uint32_t>()[row], out);
        };
    case TypeId::Array: return list_writer(text_writer(type->inner(), nested_style(style), context), "[]");
    case TypeId::Map: return map_writer(*type->inner(), style, context);
    case TypeId::Tuple: return tuple_writer(*type, style, context);
    case TypeId::Variant:
    case TypeId::Dynamic:
        return [style, context](const Column& column, size_t row, Bytes& out) {
            write_typed_value(unpack_variant(*column.type, column.bytes_at(row)), style, context, out);
        };
    case TypeId::JSON: return json_writer(style, context);
    default: return styled_scalar_writer(*type, style, context);
    }
}

std::string format_value(const Column& column, size_t row, TextStyle style, const ExprContext& context) {
    Bytes text;
    text_writer(column.type, style, context)(column, row, text);
    return std::string(view(text));
}

Column parse_value(std::string_view text, const TypePtr& type, const ExprContext& context) {
    return with_type(parse_strings(string_value(text), without_low_cardinality(type), context), type);
}

} // namespace parts
