#pragma once

#include "formats/part/part.h"
#include "lib/schema/definition.h"

// The virtual columns that have one value for a whole part: _part, _partition_id, _part_data_version and
// _partition_value.

namespace parts {

/// Null if there is no such column. `table` may be null.
TypePtr part_constant_type(std::string_view name, const TableDefinition* table);
/// One row. Nothing if the part's name does not tell it.
std::optional<Column> constant_from_name(const NameAndType& column, const PartName& part);
/// One row.
Column part_constant(const NameAndType& column, const Part& part);

} // namespace parts
