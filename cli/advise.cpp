#include "cli/json_writer.h"
#include "cli/planning.h"
#include "cli/terminal.h"
#include "lib/advise/advice.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

void write_advised_projection(JsonWriter& json, const AdvisedProjection& projection,
                              const std::vector<WorkloadQuery>& workload) {
    json.begin_object().field("name", projection.name).field("statement", projection.add_statement);
    json.field("materialize_statement", projection.materialize_statement);
    json.field("marks_saved", projection.marks_saved).field("bytes_added", projection.bytes_added);
    json.key("queries").begin_array();
    for (const QuerySaving& saving : projection.queries) {
        json.begin_object().field("line", workload[saving.query].line).field("marks_before", saving.marks_before);
        json.field("marks", saving.marks_after);
        json.field("marks_saved", static_cast<int64_t>(saving.marks_before - saving.marks_after)).end();
    }
    json.end().end();
}

void print_advice_json(const TableIndexes& table, const Advice& advice, const std::vector<WorkloadQuery>& workload) {
    JsonWriter json;
    json.begin_object().field("table", table.name).key("projections").begin_array();
    for (const AdvisedProjection& projection : advice.projections)
        write_advised_projection(json, projection, workload);
    json.end().key("queries").begin_array();
    for (size_t i = 0; i < workload.size(); ++i) {
        const Plan& plan = advice.after[i];
        json.begin_object().field("query", workload[i].text).field("line", workload[i].line);
        json.field("marks_before", advice.before[i].marks).field("chosen", plan.chosen).field("marks", plan.marks);
        json.field("exact", plan.inexact.empty()).field("inexact", plan.inexact).end();
    }
    json.end().field("notes", advice.notes).end();
}

void print_sql_comment(const std::string& text) {
    print_line(styled("-- " + text, Style::dim));
}

/// A script that a client can run.
void print_advice_text(const Advice& advice, const std::vector<WorkloadQuery>& workload) {
    constexpr size_t excerpt_width = 44;
    if (advice.projections.empty())
        print_sql_comment("No projection that was tried saves 1% of the marks that these queries read.");
    for (const AdvisedProjection& projection : advice.projections) {
        print_sql_comment(fmt::format("{} saves {} and adds about {}.", projection.name,
                                      counted(projection.marks_saved, "mark"), format_bytes(projection.bytes_added)));
        for (const QuerySaving& saving : projection.queries) {
            const WorkloadQuery& query = workload[saving.query];
            print_sql_comment(fmt::format("  line {}: {} -> {}  {}", query.line, format_count(saving.marks_before),
                                          counted(saving.marks_after, "mark"),
                                          query_excerpt(query.text, excerpt_width)));
        }
        print_line(printable(projection.add_statement) + ';');
        print_line(printable(projection.materialize_statement) + ";\n");
    }
    for (size_t i = 0; i < workload.size(); ++i)
        for (const std::string& cause : advice.after[i].inexact)
            print_sql_comment(fmt::format("Inexact, line {}: {}", workload[i].line, printable(cause)));
    for (const std::string& note : advice.notes)
        print_sql_comment("Note: " + printable(note));
}

int run_advise(const Invocation& invocation) {
    const std::vector<WorkloadQuery> workload = read_workload(invocation);
    const auto table = open_planned_table(invocation);
    AdviceOptions options{plan_options(invocation), what_if_memory(invocation)};
    options.most_projections = invocation.number("--max-projections").value_or(options.most_projections);
    const Advice advice = advise(*table, workload, options);
    if (invocation.wants_json())
        print_advice_json(*table, advice, workload);
    else
        print_advice_text(advice, workload);
    return exit_yes;
}

} // namespace

Command advise_command() {
    return {
        .name = "advise",
        .summary = "Propose projections for a file of queries",
        .example = "parts advise /var/lib/clickhouse/data/shop/events --query-file dashboard.sql",
        .paths = PathCount::one,
        .options = with_planning_options({
            {.name = "--query-file", .value = "FILE", .help = "The SELECT statements to serve", .required = true},
            {"--max-projections", "N", "Propose at most this many (3)"},
        }),
        .run = run_advise,
    };
}

} // namespace parts::cli
