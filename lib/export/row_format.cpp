#include "lib/export/row_format.h"

#include "formats/column/encodings/native.h"
#include "lib/expr/operand.h"
#include "lib/expr/text_columns.h"
#include "lib/expr/value_text.h"

namespace parts {
namespace {

Bytes native_block(const Block& block) {
    Bytes out;
    put_varint(out, block.columns.size());
    put_varint(out, block.rows);
    for (size_t i = 0; i < block.columns.size(); ++i) {
        put_string(out, block.names[i]);
        put_string(out, block.columns[i]->type->name);
        write_native(*block.columns[i], out);
    }
    return out;
}

std::string field_lead(RowFormat format, std::string_view name, bool first) {
    if (format == RowFormat::jsonl)
        return (first ? "{" : ",") + format_value(string_value(name), 0, TextStyle::json) + ":";
    return first ? "" : std::string(1, format == RowFormat::tsv ? '\t' : ',');
}

TextStyle field_style(RowFormat format) {
    switch (format) {
    case RowFormat::csv: return TextStyle::csv;
    case RowFormat::jsonl: return TextStyle::json;
    default: return TextStyle::escaped;
    }
}

} // namespace

Bytes format_rows(const Block& block, RowFormat format, const ExprContext& context) {
    if (format == RowFormat::native)
        return native_block(block);
    std::vector<TextField> fields;
    fields.reserve(block.columns.size());
    for (size_t i = 0; i < block.columns.size(); ++i)
        fields.push_back({field_lead(format, block.names[i], i == 0),
                          column_texts(*block.columns[i], field_style(format), context)});
    return join_texts(fields, format == RowFormat::jsonl ? "}\n" : "\n", block.rows).data;
}

} // namespace parts
