#include "cli/explain_views.h"
#include "cli/planning.h"
#include "cli/terminal.h"
#include "lib/plan/what_if.h"

namespace parts::cli {
namespace {

std::string dissatisfaction(const ExplainedQuery& explained) {
    const auto& [query, plan] = explained;
    const std::string place = query.file.empty() ? "" : query.file + ", line " + std::to_string(query.line) + ": ";
    if (plan.failure)
        return place + "ClickHouse would fail with " + plan.failure->code + ": " + plan.failure->cause;
    return place + "expected " + query.expected.value_or("") + ", but the choice is " + plan.chosen.value_or("none");
}

int run_explain_projection(const Invocation& invocation) {
    std::vector<WorkloadQuery> workload = read_workload(invocation);
    const auto table = open_planned_table(invocation);
    const Projections projections =
        projections_with(*table, invocation.values("--what-if"), what_if_memory(invocation));
    const PlanOptions options = plan_options(invocation);
    std::vector<ExplainedQuery> explained;
    for (WorkloadQuery& query : workload) {
        if (!query.expected && invocation.has("--expect"))
            query.expected = invocation.value("--expect");
        Plan plan = plan_workload_query(*table, projections, query, options);
        explained.push_back({std::move(query), std::move(plan)});
    }

    const bool verbose = invocation.has("--verbose");
    if (invocation.wants_json())
        print_plans_json(*table, explained, verbose, invocation.has("--query-file") || explained.size() > 1);
    else
        print_plans_text(*table, explained, verbose);
    flush_output();
    int status = exit_yes;
    for (const ExplainedQuery& one : explained) {
        if (!one.query.is_satisfied_by(one.plan)) {
            print_notice(printable(dissatisfaction(one)));
            status = exit_no;
        }
    }
    return status;
}

} // namespace

Command explain_projection_command() {
    return {
        .name = "explain-projection",
        .summary = "Show which projection a query would read, and why not the others",
        .example = "parts explain-projection /var/lib/clickhouse/data/shop/events "
                   "--query \"SELECT count() FROM events WHERE city = 'Oslo'\"",
        .paths = PathCount::one,
        .options = with_planning_options({
            {"--query", "SQL", "The SELECT to plan"},
            {"--query-file", "FILE", "Statements to plan, each with an optional '-- expect: NAME' above it"},
            {.name = "--what-if",
             .value = "DEFINITION",
             .help = "Plan as if every part had this projection",
             .repeatable = true},
            {"--expect", "NAME", "Exit 1 unless this projection is chosen; 'none' for the table itself"},
            {"--verbose", "", "Show each pruning step and the mark ranges of each part"},
        }),
        .run = run_explain_projection,
    };
}

} // namespace parts::cli
