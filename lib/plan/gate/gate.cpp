#include "lib/plan/gate/gate.h"

#include "lib/plan/gate/regression.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

bool meets(const QueryPlan& plan, const std::string& expected) {
    const auto reads_it = [&](const Scan& scan) {
        return scan.stage != ReadStage::advance &&
               (scan.plan.chosen == expected || std::ranges::count(scan.plan.uses.projection_indexes, expected) != 0);
    };
    return expected == plan.chosen.value_or("none") || std::ranges::any_of(plan.scans, reads_it);
}

/// Empty if it passes.
std::string failure_of_run(const PlannedRun& run, const std::optional<std::string>& expected, bool strict) {
    const QueryPlan& plan = run.plan;
    if (plan.failure)
        return "ClickHouse would fail with " + plan.failure->code + ": " + plan.failure->cause;
    if (expected && !meets(plan, *expected))
        return "expected " + *expected + ", but the choice is " + plan.chosen.value_or("none");
    if (strict && !run.statement.unknown_tables.empty())
        return "no table or view " + join(run.statement.unknown_tables) + " is known";
    return (strict || expected) && !plan.inexact.empty() ? "the plan is not exact: " + plan.inexact.front() : "";
}

} // namespace

size_t GateReport::failed_queries() const {
    const auto fails = [](const QueryVerdict& verdict) { return !verdict.failures.empty(); };
    return static_cast<size_t>(std::ranges::count_if(verdicts, fails)) + workload.rejected.size();
}

const Error* GateReport::usage_error() const {
    for (const RejectedQuery& rejected : workload.rejected)
        if (!fails_for_schema() && !(strict && rejected.names_unknown_table))
            return &rejected.error;
    return nullptr;
}

GateReport run_gate(PlannedTables& tables, Workload workload, const PlanOptions& planning, const GateOptions& options) {
    for (WorkloadQuery& query : workload.queries)
        query.expected = query.expected ? query.expected : options.expected;
    const Schema& schema = tables.schema();
    GateReport report{.workload = plan_workload(tables, workload, planning),
                      .migrations = schema.files,
                      .schema_faults = schema.faults,
                      .strict = options.strict,
                      .has_baseline = options.baseline.has_value()};
    const std::vector<PlannedQuery>& queries = report.workload.queries;
    for (const PlannedQuery& planned : queries) {
        std::vector<std::string>& failures = report.verdicts.emplace_back().failures;
        for (const PlannedRun& run : planned.runs)
            if (std::string why = failure_of_run(run, planned.query.expected, options.strict);
                !why.empty() && failures.empty())
                failures.push_back(&run == &planned.runs.front() ? why : why + ", for " + run.query.text);
    }
    if (!options.baseline)
        return report;
    const std::vector<const BaselineQuery*> earlier = match_queries(*options.baseline, queries);
    for (size_t i = 0; i < queries.size(); ++i) {
        QueryVerdict& verdict = report.verdicts[i];
        verdict.is_new = earlier[i] == nullptr;
        if (verdict.is_new)
            continue;
        verdict.baseline_marks = marks_of(*earlier[i]);
        if (std::string worse =
                regression_of(queries[i].plan(), *earlier[i], options.tolerance_percent, schema, *options.baseline);
            !worse.empty())
            verdict.failures.push_back(std::move(worse));
    }
    return report;
}

} // namespace parts
