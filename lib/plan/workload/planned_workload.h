#pragma once

#include "lib/plan/planner.h"
#include "lib/plan/workload/workload.h"

namespace parts {

struct PlanOptions {
    std::optional<ClickHouseVersion> version; ///< Nothing for the latest whose rules are known.
    std::vector<Setting> settings;            ///< Override the query's own.
    std::optional<int64_t> now;               ///< Overrides a log's event_time.
    bool finds_remedies = true;
};

/// The plan of a query, or of one query from the sample of a shape.
struct PlannedRun {
    SampledQuery query;
    BoundStatement statement;
    QueryPlan plan;
};

struct PlannedQuery {
    WorkloadQuery query;
    /// The first is the typical one: half of the shape's queries read no more marks than it does. Its text is
    /// `query`'s.
    std::vector<PlannedRun> runs;

    [[nodiscard]] const QueryPlan& plan() const { return runs.front().plan; }
    [[nodiscard]] std::optional<double> mean_marks() const;
};

/// A query that does not parse, or does not fit its tables.
struct RejectedQuery {
    WorkloadQuery query;
    Error error;
    bool names_unknown_table = false;
};

struct PlannedWorkload {
    std::vector<PlannedQuery> queries;
    std::vector<RejectedQuery> rejected; ///< None if the workload is lenient.
    std::vector<SkippedStatement> skipped;
    bool is_log = false;
    bool has_several_files = false;
};

/// Throws a usage Error if there is no query.
PlannedWorkload plan_workload(PlannedTables& tables, const Workload& workload, const PlanOptions& options);

/// Makes the table that the workload is about what `hypothetical_table` makes of it.
void apply_what_if(PlannedTables& tables, const Workload& workload, const PlanOptions& options,
                   const std::vector<std::string>& definitions, uint64_t memory_limit);

} // namespace parts
