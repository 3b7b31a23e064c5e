#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

/// ClickHouse's TabSeparated, CSV, JSONEachRow and Native.
enum class RowFormat : uint8_t { tsv, csv, jsonl, native };

/// The rows of a block that has some. In Native they form one block.
Bytes format_rows(const Block& block, RowFormat format, const ExprContext& context);

} // namespace parts
