#include "lib/expr/semi_structured_text.h"

#include "formats/column/row_binary.h"
#include "formats/column/semi_structured.h"
#include "lib/expr/operand.h"
#include "lib/expr/scalar_text.h"

namespace parts {
namespace {

void write_typed_value(const TypedValue& value, TextStyle style, const ExprContext& context, Bytes& out) {
    if (!value.type)
        return put_bytes(out, null_text(style));
    Column column(value.type);
    ByteReader in(value.bytes);
    read_value(in, column);
    put_bytes(out, view(column_texts(column, style, context).data));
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

} // namespace

Column variant_texts(const Column& column, TextStyle style, const ExprContext& context) {
    return generate_strings(column.size(), [&](size_t row, Bytes& out) {
        out.reserve(0);
        write_typed_value(unpack_variant(*column.type, column.bytes_at(row)), style, context, out);
    });
}

Column json_texts(const Column& column, const ExprContext& context) {
    return generate_strings(column.size(), [&](size_t row, Bytes& out) {
        write_json_object(unpack_json(*column.type, column.bytes_at(row)), context, out);
    });
}

} // namespace parts
