#pragma once

#include "lib/export/row_format.h"

#include <functional>

namespace parts {

struct TableSnapshot;

struct PrintOptions {
    std::vector<std::string> columns; ///< Empty for all the stored ones.
    std::string projection;           ///< Empty for the table's own rows.
    std::optional<uint64_t> limit;
    RowFormat format = RowFormat::tsv;
    ExprContext context;
};

/// Hands `emit` the rows of the table's selected parts, in stored order and without the deleted ones.
/// Without a definition, the parts must agree on the columns to print.
void print_rows(const TableSnapshot& table, const PrintOptions& options,
                const std::function<void(std::string_view)>& emit);

/// Splits a list of names at its commas. A name may be in backquotes, and must be if it holds a comma.
std::vector<std::string> parse_column_names(std::string_view list);

} // namespace parts
