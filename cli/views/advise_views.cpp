#include "cli/views/advise_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "cli/views/workload_views.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

uint64_t whole_bytes(const ReadCost& cost) {
    return static_cast<uint64_t>(cost.bytes);
}

void write_change(JsonWriter& json, const AdvisedChange& change, const AdviceReport& report) {
    json.begin_object().field("name", change.name).field("statement", change.add_statement);
    json.field("materialize_statement", change.materialize_statement).field("bytes_saved", change.bytes_saved);
    json.field("marks_saved", change.marks_saved).field("bytes_added", change.bytes_added);
    json.field("needs", change.needs).key("queries").begin_array();
    for (const auto& [query, before, after] : change.queries) {
        json.begin_object()
            .field("file", report.queries[query].query.file)
            .field("line", report.queries[query].query.line)
            .field("marks_before", before.marks.value_or(0));
        json.field("marks", after.marks.value_or(0));
        json.field("marks_saved", static_cast<int64_t>(before.marks.value_or(0) - after.marks.value_or(0)));
        json.field("bytes_before", whole_bytes(before)).field("bytes", whole_bytes(after)).end();
    }
    json.end().end();
}

void print_sql_comment(const std::string& text) {
    print_line(styled("-- " + text, Style::dim));
}

void print_change(const AdvisedChange& change, const AdviceReport& report) {
    constexpr size_t excerpt_width = 44;
    const std::string saving = change.needs.empty() ? "saves reading about " + format_bytes(change.bytes_saved)
                                                    : "helps only together with " + join(change.needs) + ',';
    print_sql_comment(fmt::format("{} {} and adds about {}.", change.name, saving, format_bytes(change.bytes_added)));
    for (const auto& [position, before, after] : change.queries) {
        const WorkloadQuery& query = report.queries[position].query;
        print_sql_comment(fmt::format("  {}: {} -> {}  {}", label_of(query, report.workload),
                                      format_count(before.marks.value_or(0)), counted(after.marks.value_or(0), "mark"),
                                      query_excerpt(query.text, excerpt_width)));
    }
    print_line(printable(change.add_statement) + ';');
    print_line(printable(change.materialize_statement) + ";\n");
}

} // namespace

void print_advice_json(const AdviceReport& report) {
    const Advice& advice = report.advice;
    JsonWriter json;
    json.begin_object().field("table", advice.tables.front()).field("tables", advice.tables);
    for (const auto& [name, kind] :
         {std::pair("projections", ChangeKind::projection), std::pair("indexes", ChangeKind::index)}) {
        json.key(name).begin_array();
        for (const AdvisedChange& change : advice.changes)
            if (change.kind == kind)
                write_change(json, change, report);
        json.end();
    }
    std::vector<std::string> statements = advice.preparations;
    for (const AdvisedChange& change : advice.changes)
        statements.insert(statements.end(), {change.add_statement, change.materialize_statement});
    json.field("statements", statements).key("queries").begin_array();
    for (size_t i = 0; i < report.queries.size(); ++i) {
        const WorkloadQuery& query = report.queries[i].query;
        const QueryPlan& plan = report.queries[i].plan();
        const ReadCost& after = advice.after[i];
        json.begin_object().field("query", query.text).field("file", query.file);
        json.field("line", query.line).field("count", query.count);
        json.field("marks_before", advice.before[i].marks).field("chosen", after.chosen).field("marks", after.marks);
        json.field("bytes_before", whole_bytes(advice.before[i])).field("bytes", whole_bytes(after));
        json.field("exact", plan.inexact.empty()).field("inexact", plan.inexact).end();
    }
    json.end();
    write_skipped(json, report.workload);
    json.field("notes", advice.notes).end();
}

void print_advice_text(const AdviceReport& report) {
    const Advice& advice = report.advice;
    if (advice.changes.empty())
        print_sql_comment("Nothing that was tried saves 1% of the bytes that these queries read, and harms none.");
    for (const std::string& statement : advice.preparations)
        print_line(printable(statement) + ";\n");
    for (const AdvisedChange& change : advice.changes)
        print_change(change, report);
    for (const PlannedQuery& planned : report.queries)
        for (const std::string& cause : planned.plan().inexact)
            print_sql_comment(
                fmt::format("Inexact, {}: {}", label_of(planned.query, report.workload), printable(cause)));
    for (const std::string& line : describe_skipped(report.workload))
        print_sql_comment(line);
    for (const std::string& note : advice.notes)
        print_sql_comment("Note: " + printable(note));
}

} // namespace parts::cli
