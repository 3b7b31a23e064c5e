#pragma once

#include "lib/plan/plan.h"
#include "lib/plan/table_indexes.h"

namespace parts {

struct PlanOptions {
    PlannerVersion version = PlannerVersion::v26_10;
    std::vector<Setting> settings; ///< Override the query's own.
};

/// What ClickHouse would read for `select`, if the table had these projections.
/// Throws a usage Error for a query that does not fit the table.
Plan plan_query(const TableIndexes& table, const Projections& projections, const Select& select,
                const PlanOptions& options);

} // namespace parts
