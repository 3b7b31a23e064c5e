#include "lib/export/row_format.h"

#include "formats/column/native.h"
#include "lib/expr/scalar_text.h"

namespace parts {
namespace {

void write_native_block(const Block& block, size_t begin, size_t end, Bytes& out) {
    put_varint(out, block.columns.size());
    put_varint(out, end - begin);
    for (size_t i = 0; i < block.columns.size(); ++i) {
        put_string(out, block.names[i]);
        put_string(out, block.columns[i]->type->name);
        write_native(slice(*block.columns[i], begin, end), out);
    }
}

std::string field_lead(RowFormat format, std::string_view name, bool first) {
    if (format != RowFormat::jsonl)
        return first ? "" : std::string(1, format == RowFormat::tsv ? '\t' : ',');
    Bytes lead;
    lead.push_back(first ? '{' : ',');
    put_styled(lead, name, TextStyle::json);
    lead.push_back(':');
    return std::string(view(lead));
}

TextStyle field_style(RowFormat format) {
    switch (format) {
    case RowFormat::csv: return TextStyle::csv;
    case RowFormat::jsonl: return TextStyle::json;
    default: return TextStyle::escaped;
    }
}

} // namespace

RowFormatter::RowFormatter(const std::vector<NameAndType>& columns, RowFormat format, const ExprContext& context)
    : format_(format) {
    if (format != RowFormat::native)
        for (const auto& [name, type] : columns)
            fields_.push_back(
                {field_lead(format, name, fields_.empty()), text_writer(type, field_style(format), context)});
}

void RowFormatter::write(const Block& block, size_t begin, size_t end, Bytes& out) const {
    if (format_ == RowFormat::native)
        return write_native_block(block, begin, end, out);
    for (size_t row = begin; row < end; ++row) {
        for (size_t i = 0; i < fields_.size(); ++i) {
            put_bytes(out, fields_[i].lead);
            fields_[i].write(*block.columns[i], row, out);
        }
        put_bytes(out, format_ == RowFormat::jsonl ? "}\n" : "\n");
    }
}

} // namespace parts
