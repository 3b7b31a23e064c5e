#pragma once

#include "lib/inspect/concerns.h"
#include "lib/plan/workload/workload.h"

namespace parts {

/// A server's query log, and how to plan it.
struct LoggedQueries {
    Workload workload;
    OpenOptions opening;
};

/// The table's projections and skip indexes that no query of the log uses. Dropping one is proposed only if no query
/// could use it, and every query that names the table was planned.
std::vector<Concern> find_unused(const TableOverview& overview, const TableRemedies& remedies, LoggedQueries log);

} // namespace parts
