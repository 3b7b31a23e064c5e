#pragma once

#include "lib/rows/merge/row_merge.h"

namespace parts {

/// What a merge will leave.
struct ResultSize {
    uint64_t rows = 0;
    uint64_t bytes = 0; ///< An estimate: the rows' share of their sources.
};

/// Counts the rows without writing any. It reads only the columns that decide which rows stay.
ResultSize count_result(const TableDefinition& table, const Sources& sources, RowRule rule);

} // namespace parts
