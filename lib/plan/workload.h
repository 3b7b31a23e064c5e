#pragma once

#include "lib/plan/planner.h"

namespace parts {

/// One query of a workload.
struct WorkloadQuery {
    std::string text;
    std::string file; ///< Empty if it was given on the command line.
    size_t line = 1;
    Select select;
    std::optional<std::string> expected; ///< A projection's name, or "none".

    /// Whether ClickHouse would run `plan`, and it is the expected choice.
    [[nodiscard]] bool is_satisfied_by(const Plan& plan) const;
};

/// The SELECT statements of `script`, of which there must be at least one. A `-- expect: NAME` comment above a
/// statement sets its expectation. Errors name `file`.
std::vector<WorkloadQuery> parse_workload(std::string_view script, const std::string& file);

/// `plan_query`, with errors that give the query's place.
Plan plan_workload_query(const TableIndexes& table, const Projections& projections, const WorkloadQuery& query,
                         const PlanOptions& options);

} // namespace parts
