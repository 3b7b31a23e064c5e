#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

/// ClickHouse's TabSeparated, CSV, JSONEachRow and Native.
enum class RowFormat : uint8_t { tsv, csv, jsonl, native };

/// The lines before the rows of TabSeparated and CSV: WithNames and WithNamesAndTypes.
enum class Header : uint8_t { none, names, names_and_types };

struct OutputFormat {
    std::string_view name;
    RowFormat rows = RowFormat::tsv;
    Header header = Header::none;
};

/// Under their short names, the default first, and then under ClickHouse's.
std::span<const OutputFormat> output_formats();

std::string format_header(const std::vector<NameAndType>& columns, const OutputFormat& format);

/// The rows of a block that has some. In Native they form one block.
Bytes format_rows(const Block& block, RowFormat format, const ExprContext& context);

} // namespace parts
