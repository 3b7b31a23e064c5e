#pragma once

#include "lib/plan/gate/baseline.h"

namespace parts {

struct GateOptions {
    /// Also fails a plan that is not exact, an unknown table, and a fault in the migrations.
    bool strict = false;
    std::optional<std::string> expected; ///< For the queries that have no expectation of their own.
    std::optional<Baseline> baseline;
    double tolerance_percent = 10;
};

struct QueryVerdict {
    std::vector<std::string> failures; ///< Empty if it passes.
    bool is_new = false;               ///< There is a baseline, and it lacks the query.
    std::optional<uint64_t> baseline_marks;
};

/// The plans of a workload, and whether they pass.
struct GateReport {
    PlannedWorkload workload;
    std::vector<QueryVerdict> verdicts; ///< For each of the workload's `queries`.
    std::vector<std::string> migrations;
    std::vector<SchemaFault> schema_faults;
    bool strict = false;
    bool has_baseline = false;

    /// The planned queries that fail, and those that were rejected.
    [[nodiscard]] size_t failed_queries() const;
    [[nodiscard]] bool fails_for_schema() const { return strict && !schema_faults.empty(); }
    [[nodiscard]] bool passes() const { return failed_queries() == 0 && !fails_for_schema(); }
    /// Why a query is wrong SQL rather than a gate that fails. Null if none is.
    [[nodiscard]] const Error* usage_error() const;
};

GateReport run_gate(PlannedTables& tables, Workload workload, const PlanOptions& planning, const GateOptions& options);

} // namespace parts
