#include "lib/export/row_format.h"

#include "formats/column/encodings/native.h"
#include "formats/column/types/qbit.h"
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

/// CSV spreads a Tuple over a field for each element, and so does its header.
void add_csv_fields(const NameAndType& column, std::vector<NameAndType>& fields) {
    const Type& type = column.type->id == TypeId::Nullable ? *column.type->inner() : *column.type;
    if (type.layout != Layout::tuple || is_qbit(type))
        return fields.push_back(column);
    for (size_t i = 0; i < type.children.size(); ++i) {
        const std::string element = type.child_names.empty() ? std::to_string(i + 1) : type.child_names[i];
        add_csv_fields({column.name + '.' + element, type.children[i]}, fields);
    }
}

} // namespace

std::span<const OutputFormat> output_formats() {
    static constexpr OutputFormat formats[] = {
        {"tsv", RowFormat::tsv},
        {"csv", RowFormat::csv},
        {"jsonl", RowFormat::jsonl},
        {"native", RowFormat::native},
        {"CSVWithNames", RowFormat::csv, Header::names},
        {"CSVWithNamesAndTypes", RowFormat::csv, Header::names_and_types},
        {"TSVWithNames", RowFormat::tsv, Header::names},
        {"TSVWithNamesAndTypes", RowFormat::tsv, Header::names_and_types},
        {"TabSeparated", RowFormat::tsv},
        {"TabSeparatedWithNames", RowFormat::tsv, Header::names},
        {"TabSeparatedWithNamesAndTypes", RowFormat::tsv, Header::names_and_types},
        {"JSONEachRow", RowFormat::jsonl},
    };
    return formats;
}

std::string format_header(const std::vector<NameAndType>& columns, const OutputFormat& format) {
    if (format.header == Header::none)
        return {};
    std::vector<NameAndType> fields;
    for (const NameAndType& column : columns)
        if (format.rows == RowFormat::csv)
            add_csv_fields(column, fields);
        else
            fields.push_back(column);
    std::string names;
    std::string types;
    for (const NameAndType& field : fields) {
        const std::string lead = field_lead(format.rows, field.name, &field == fields.data());
        names += lead + format_value(string_value(field.name), 0, field_style(format.rows));
        types += lead + format_value(string_value(field.type->name), 0, field_style(format.rows));
    }
    return names + '\n' + (format.header == Header::names_and_types ? types + '\n' : "");
}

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
