#pragma once

#include "lib/plan/projections/choice.h"
#include "lib/query/statement.h"

namespace parts {

/// A projection or an index that is written just like the query may fail to match only because ClickHouse rewrites
/// the query. Where that is so, `plan` says it, and names the settings that prevent it.
void blame_rewrites(const TableIndexes& table, const QueryRead& read, Plan& plan);

} // namespace parts
