#pragma once

#include "lib/plan/workload.h"

namespace parts {

/// What one projection does for one query.
struct QuerySaving {
    size_t query = 0; ///< A position in the workload.
    uint64_t marks_before = 0;
    uint64_t marks_after = 0;
};

struct AdvisedProjection {
    std::string name;
    std::string add_statement, materialize_statement;
    uint64_t bytes_added = 0; ///< Estimated from a sample.
    uint64_t marks_saved = 0;
    /// The queries whose marks change, given the projections ranked above this one.
    std::vector<QuerySaving> queries;
};

struct Advice {
    std::vector<AdvisedProjection> projections; ///< Most marks saved for each byte first.
    /// A plan for each query: as the table is, and with all of the advice.
    std::vector<Plan> before, after;
    std::vector<std::string> notes;
};

struct AdviceOptions {
    PlanOptions plan;
    uint64_t memory_limit = 0;
    size_t most_projections = 3;
};

/// Tries projections derived from the queries by what-if, and keeps those that pay best.
Advice advise(const TableIndexes& table, const std::vector<WorkloadQuery>& workload, const AdviceOptions& options);

} // namespace parts
