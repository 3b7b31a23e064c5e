#pragma once

#include "lib/schema/definition.h"

namespace parts {

/// What one minmax file of a part bounds: a column that the partition key names, or a subcolumn such as `t.a`.
struct BoundedValue {
    NameAndType column; ///< As the file has it.
    ExprPtr value;      ///< Over the stored columns.
};

/// Refuses a subcolumn whose file ClickHouse names or fills in a way that is not known here.
std::vector<BoundedValue> bounded_values(const TableDefinition& table);

} // namespace parts
