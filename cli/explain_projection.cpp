#include "cli/options/planning.h"
#include "cli/views/explain_views.h"
#include "cli/views/terminal.h"
#include "lib/plan/hypothetical/hypothetical_table.h"

namespace parts::cli {
namespace {

void apply_what_if(const Invocation& invocation, PlannedTables& tables) {
    if (!invocation.has("--what-if"))
        return;
    if (tables.home() == nullptr)
        throw Error::usage("--what-if needs one table, and the schema has several",
                           "add the change to the schema as an ALTER");
    tables.replace_home(hypothetical_table(*tables.home(), invocation.values("--what-if"), what_if_memory(invocation)));
}

int run_explain_projection(const Invocation& invocation) {
    Explanation explanation{.workload = read_workload(invocation, {"--query", "--query-file", "--query-log"}),
                            .verbose = invocation.has("--verbose"),
                            .strict = invocation.has("--strict")};
    for (WorkloadQuery& query : explanation.workload.queries)
        if (!query.expected && invocation.has("--expect"))
            query.expected = invocation.value("--expect");
    PlannedTables tables = open_planned_tables(invocation);
    apply_what_if(invocation, tables);
    explanation.queries = plan_workload(tables, explanation.workload, plan_options(invocation, tables));

    if (invocation.wants_json())
        print_plans_json(explanation);
    else
        print_plans_text(explanation);
    flush_output();
    int status = exit_yes;
    const std::string& file = explanation.workload.file;
    for (const PlannedQuery& planned : explanation.queries) {
        if (const std::string why = explanation.dissatisfaction(planned); !why.empty()) {
            print_notice(
                printable((file.empty() ? "" : file + ", line " + std::to_string(planned.query.line) + ": ") + why));
            status = exit_no;
        }
    }
    return status;
}

} // namespace

std::string Explanation::dissatisfaction(const PlannedQuery& planned) const {
    const QueryPlan& plan = planned.plan;
    if (plan.failure)
        return "ClickHouse would fail with " + plan.failure->code + ": " + plan.failure->cause;
    if (!planned.query.is_satisfied_by(plan))
        return "expected " + planned.query.expected.value_or("") + ", but the choice is " +
               plan.chosen.value_or("none");
    return (strict || planned.query.expected) && !plan.inexact.empty()
               ? "the plan is not exact: " + plan.inexact.front()
               : "";
}

std::string_view stage_name(ReadStage stage) {
    return stage == ReadStage::main ? "main" : stage == ReadStage::set ? "set" : "advance";
}

Command explain_projection_command() {
    return {
        .name = "explain-projection",
        .summary = "Show which projection a query would read, and why not the others",
        .example = "parts explain-projection /var/lib/clickhouse/data/shop/events "
                   "--query \"SELECT count() FROM events WHERE city = 'Oslo'\"",
        .paths = PathCount::at_most_one,
        .options = with_planning_options({
            {"--query", "SQL", "The SELECT to plan"},
            {"--query-file", "FILE", "Statements to plan, each with an optional '-- expect: NAME' above it"},
            {.name = "--what-if",
             .value = "DEFINITION",
             .help = "Plan as if every part had this PROJECTION, INDEX or ORDER BY",
             .repeatable = true},
            {"--expect", "NAME", "Exit 1 unless this projection is chosen; 'none' for the table itself"},
            {"--strict", "", "Also exit 1 for a plan that is not exact, or that a default server may not follow"},
            {"--verbose", "", "Show each pruning step and the mark ranges of each part"},
        }),
        .run = run_explain_projection,
    };
}

} // namespace parts::cli
