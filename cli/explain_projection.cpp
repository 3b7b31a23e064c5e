#include "cli/options/planning.h"
#include "cli/views/explain_views.h"
#include "cli/views/terminal.h"

#include <charconv>

namespace parts::cli {
namespace {

GateOptions gate_options(const Invocation& invocation) {
    GateOptions options{.strict = invocation.has("--strict")};
    if (invocation.has("--expect"))
        options.expected = invocation.value("--expect");
    if (invocation.has("--baseline"))
        options.baseline = read_baseline(invocation.value("--baseline"));
    if (!invocation.has("--tolerance"))
        return options;
    const std::string text = invocation.value("--tolerance");
    const char* const end = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
    const auto parsed = std::from_chars(text.data(), end, options.tolerance_percent);
    if (parsed.ec != std::errc() || parsed.ptr != end || !(options.tolerance_percent >= 0))
        throw Error::usage("--tolerance takes a percentage such as 10, not '" + text + "'");
    if (!options.baseline)
        throw Error::usage("--tolerance needs --baseline");
    return options;
}

void print_failures(const GateReport& report) {
    for (size_t i = 0; i < report.verdicts.size(); ++i) {
        const WorkloadQuery& query = report.workload.queries[i].query;
        for (const std::string& why : report.verdicts[i].failures)
            print_notice(printable((query.file.empty() ? "" : query.place() + ": ") + why));
    }
    for (const RejectedQuery& rejected : report.workload.rejected)
        if (&rejected.error != report.usage_error())
            print_notice(printable(rejected.error.message()));
}

int run_explain_projection(const Invocation& invocation) {
    const GateOptions gate = gate_options(invocation);
    Workload workload = read_workload(invocation, {"--query", "--query-file", "--query-log"});
    PlannedTables tables = open_planned_tables(invocation);
    print_schema_faults(tables.schema(), gate.strict);
    const std::string format = invocation.value("--format");
    const bool verbose = invocation.has("--verbose");
    PlanOptions planning = plan_options(invocation, tables);
    planning.finds_remedies = format == "json" || (format == "text" && (verbose || workload.queries.size() == 1));
    apply_what_if(tables, workload, planning, invocation.values("--what-if"), what_if_memory(invocation));
    const GateReport report = run_gate(tables, std::move(workload), planning, gate);

    if (format == "junit")
        print_plans_junit(report);
    else if (format == "markdown")
        print_plans_markdown(report);
    else if (!report.workload.queries.empty() || report.usage_error() == nullptr)
        (format == "json" ? print_plans_json : print_plans_text)(report, verbose);
    flush_output();
    print_failures(report);
    if (const Error* error = report.usage_error())
        throw Error(*error);
    return report.passes() ? exit_yes : exit_no;
}

} // namespace

Command explain_projection_command() {
    return {
        .name = "explain-projection",
        .summary = "Show which projection a query would read, and why not the others",
        .example = "parts explain-projection /var/lib/clickhouse/data/shop/events "
                   "--query \"SELECT count() FROM events WHERE city = 'Oslo'\"",
        .paths = PathCount::at_most_one,
        .formats = {"text", "json", "junit", "markdown"},
        .options = with_planning_options({
            {"--query", "SQL", "The SELECT to plan"},
            {.name = "--query-file",
             .value = "FILE",
             .help = "Statements to plan, or a folder of them; '-- expect: NAME' sets an expectation",
             .repeatable = true},
            {.name = "--what-if",
             .value = "DEFINITION",
             .help = "Plan as if every part had this PROJECTION, INDEX or ORDER BY",
             .repeatable = true},
            {"--expect", "NAME", "Exit 1 unless this projection is chosen; 'none' for the table itself"},
            {"--strict", "", "Also exit 1 for an inexact plan, an unknown table or a faulty migration"},
            {"--baseline", "FILE", "Exit 1 if a query has got worse than in this JSON of an earlier run"},
            {"--tolerance", "PERCENT", "How many more marks than in the baseline still pass (10)"},
            {"--verbose", "", "Show every plan in full, with its pruning steps and mark ranges"},
        }),
        .run = run_explain_projection,
    };
}

} // namespace parts::cli
