#pragma once

#include "lib/export/row_format.h"
#include "lib/scan/table_scan.h"

#include <functional>

namespace parts {

struct PrintOptions {
    OutputFormat format;
    std::optional<uint64_t> limit;
    ExprContext context;
};

/// Formats the scan's rows on all threads, and hands them to `emit` in order, one call at a time. The rows before a
/// failure are emitted.
void print_rows(TableScan& scan, const PrintOptions& options, const std::function<void(std::string_view)>& emit);

} // namespace parts
