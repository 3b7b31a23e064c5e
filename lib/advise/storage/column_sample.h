#pragma once

#include "lib/advise/storage/row_sample.h"

#include <map>

namespace parts {

/// By the ids of the partitions.
using ColumnSample = std::map<std::string, Column>;

/// Some megabytes of a column, in runs at even steps through `rows`.
/// `row_bytes` is the column's average, uncompressed.
ColumnSample sample_column(const TableDefinition& table, const std::vector<SampledRow>& rows, const std::string& name,
                           double row_bytes);

} // namespace parts
