#pragma once

#include "lib/rows/source/part_rows.h"

namespace parts {

/// A cursor over one of the table's columns whose rows are of `split`, a split type of the declared one.
std::unique_ptr<ColumnCursor> open_split_cursor(const Part& part, const TableDefinition& table, const std::string& name,
                                                TypePtr split);

} // namespace parts
