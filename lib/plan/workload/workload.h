#pragma once

#include "lib/plan/planner.h"
#include "lib/sql/query_text.h"

namespace parts {

/// One statement of a workload; of a log, the first of its shape.
struct WorkloadQuery {
    std::string text;
    size_t line = 1, column = 1;
    uint64_t count = 1;
    std::string database; ///< Empty for the table's own.
    std::vector<Setting> session;
    QueryParameters parameters;
    std::optional<std::string> expected; ///< A projection's name, or "none".

    /// Whether ClickHouse would run `plan`, and it is the expected choice.
    [[nodiscard]] bool is_satisfied_by(const QueryPlan& plan) const;
};

struct SkippedStatement {
    size_t line = 1;
    uint64_t count = 1;
    std::string reason;
};

struct Workload {
    std::string file; ///< Empty if it was given on the command line.
    std::vector<WorkloadQuery> queries;
    std::vector<SkippedStatement> skipped;
    /// Whether a query that cannot be planned, or that reads only other tables, is skipped too.
    bool is_lenient = false;
    bool is_log = false;

    /// Adds a statement that is a query to `queries`, and any other to `skipped`.
    void add(WorkloadQuery statement);
};

/// A `-- expect: NAME` comment above a statement sets its expectation. SET and USE hold for the statements after them.
Workload parse_workload(std::string_view script, const std::string& file, QueryParameters parameters);

struct PlanOptions {
    std::optional<ClickHouseVersion> version; ///< Nothing for the latest whose rules are known.
    std::vector<Setting> settings;            ///< Override the query's own.
    std::optional<int64_t> now;
};

struct PlannedQuery {
    WorkloadQuery query;
    BoundStatement statement;
    QueryPlan plan;
};

/// Errors give the query's place. Throws a usage Error if no query is left.
std::vector<PlannedQuery> plan_workload(PlannedTables& tables, Workload& workload, const PlanOptions& options);

} // namespace parts
