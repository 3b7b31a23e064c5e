#pragma once

#include "lib/export/row_format.h"
#include "lib/rows/row_source.h"

#include <functional>

namespace parts {

struct PrintOptions {
    RowFormat format = RowFormat::tsv;
    std::optional<uint64_t> limit;
    ExprContext context;
};

/// Formats the source's rows on all threads, and hands them to `emit` in order, one call at a time. The rows before a
/// failure are emitted.
void print_rows(RowSource& source, const PrintOptions& options, const std::function<void(std::string_view)>& emit);

} // namespace parts
