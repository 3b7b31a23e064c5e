#include "cli/options/opening.h"
#include "cli/options/planning.h"
#include "cli/views/advise_views.h"
#include "cli/views/progress.h"
#include "cli/views/storage_advice.h"
#include "cli/views/workload_views.h"
#include "lib/advise/advice.h"

namespace parts::cli {
namespace {

int run_storage_advice(const Invocation& invocation) {
    if (invocation.has("--query-file") || invocation.has("--query-log"))
        throw Error::usage("--storage takes no queries", "ask for the two kinds of advice in two runs");
    const TableSnapshot table = open_table(invocation.paths, open_options(invocation));
    print_unknowns(table);
    ProgressBar bar;
    const StorageAdvice advice =
        advise_storage(table, [&](uint64_t done, uint64_t total) { bar.update("trying codecs", done, total); });
    erase_progress();
    (invocation.wants_json() ? print_storage_advice_json : print_storage_advice)(advice);
    return exit_yes;
}

int run_advise(const Invocation& invocation) {
    if (invocation.has("--storage"))
        return run_storage_advice(invocation);
    Workload workload = read_workload(invocation, {"--query-file", "--query-log"});
    workload.is_lenient = true;
    PlannedTables tables = open_planned_tables(invocation);
    print_schema_faults(tables.schema(), false);
    PlanOptions planning = plan_options(invocation, tables);
    planning.finds_remedies = false;
    const PlannedWorkload planned = plan_workload(tables, workload, planning);
    AdviceOptions options{what_if_memory(invocation)};
    options.most_projections = invocation.number("--max-projections").value_or(options.most_projections);
    options.most_indexes = invocation.number("--max-indexes").value_or(options.most_indexes);
    const AdviceReport report{planned, planned.queries, advise(tables, planned.queries, options)};
    if (invocation.wants_json())
        print_advice_json(report);
    else
        print_advice_text(report);
    return exit_yes;
}

} // namespace

Command advise_command() {
    return {
        .name = "advise",
        .summary = "Propose projections and skip indexes for a workload, or codecs and types",
        .example = "parts advise /var/lib/clickhouse/data/shop/events --query-file dashboard.sql",
        .paths = PathCount::one,
        .options = with_planning_options({
            {.name = "--query-file",
             .value = "FILE",
             .help = "The SELECT statements to serve, or a folder of them",
             .repeatable = true},
            {"--storage", "", "Propose codecs and smaller types for the columns instead"},
            {"--max-projections", "N", "Propose at most this many projections (3)"},
            {"--max-indexes", "N", "Propose at most this many skip indexes (5)"},
        }),
        .run = run_advise,
    };
}

} // namespace parts::cli
