#include "cli/views/explain_views.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts::cli {
namespace {

std::string scan_summary(const Plan& plan) {
    if (plan.is_from_metadata)
        return "reads only metadata";
    if (plan.chosen)
        return "reads " + *plan.chosen;
    return plan.scans_table() ? "scans the table" : "uses " + describe_uses(plan);
}

} // namespace

std::string describe_uses(const Plan& plan) {
    std::vector<std::string> phrases;
    const auto add = [&](const std::vector<std::string>& names, const char* one, const char* several) {
        if (!names.empty())
            phrases.push_back(fmt::format("{} {}", names.size() == 1 ? one : several, join(names)));
    };
    const UsedIndexes& uses = plan.uses;
    add(uses.partition_key, "the partition key", "the partition key");
    add(plan.chosen ? uses.projection_key_columns : uses.key_columns, "the key column", "the key columns");
    if (!plan.chosen) {
        add(uses.skip_indexes, "the index", "the indexes");
        add(uses.projection_indexes, "the projection index", "the projection indexes");
    }
    return join(phrases, " and ");
}

std::string plan_summary(const PlannedQuery& planned, const QueryVerdict& verdict) {
    const QueryPlan& plan = planned.plan();
    std::vector<std::string> reads;
    std::optional<uint64_t> marks;
    for (const Scan& scan : plan.scans) {
        reads.push_back((plan.scans.size() > 1 ? scan.table->name + ": " : "") + scan_summary(scan.plan));
        if (scan.plan.marks)
            marks = marks.value_or(0) + scan.plan.marks_read.value_or(*scan.plan.marks);
    }
    std::string text = join(reads, "; ");
    if (marks)
        text += ", " + counted(*marks, "mark");
    if (verdict.baseline_marks && marks && verdict.baseline_marks != marks)
        text += " (was " + format_count(*verdict.baseline_marks) + ')';
    if (verdict.is_new)
        text += " (new)";
    return plan.inexact.empty() ? text : text + ", inexact";
}

std::string gate_summary(const GateReport& report) {
    const PlannedWorkload& workload = report.workload;
    const size_t total = workload.queries.size() + workload.rejected.size();
    const size_t failed = report.failed_queries();
    std::string text =
        fmt::format("{}: {} passed, {} failed",
                    counted(total, workload.is_log ? "query shape" : "query", workload.is_log ? "" : "queries"),
                    format_count(total - failed), format_count(failed));
    const auto add = [&](auto count, const char* what) {
        if (count != 0)
            text += fmt::format(", {} {}", format_count(static_cast<uint64_t>(count)), what);
    };
    add(std::ranges::count_if(workload.queries, [](const PlannedQuery& one) { return !one.plan().inexact.empty(); }),
        "inexact");
    add(std::ranges::count(report.verdicts, true, &QueryVerdict::is_new), "new");
    if (!report.schema_faults.empty())
        text += "; " + counted(report.schema_faults.size(), "fault") + " in the migrations";
    return text + '.';
}

} // namespace parts::cli
