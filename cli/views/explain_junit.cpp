#include "cli/views/explain_views.h"
#include "cli/views/terminal.h"
#include "cli/views/workload_views.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

/// For an attribute or an element. What XML cannot hold at all is written as `printable` writes it.
std::string xml_text(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        const Character character = first_character(text);
        const bool is_markup = std::string_view("<>&\"\n\t").find(text.front()) != std::string_view::npos;
        const bool is_excluded = character.code == 0xFFFE || character.code == 0xFFFF;
        out += is_markup     ? fmt::format("&#{};", character.code)
               : is_excluded ? fmt::format("\\u{:X}", character.code)
                             : printable(text.substr(0, character.bytes));
        text.remove_prefix(character.bytes);
    }
    return out;
}

void print_testcase(const std::string& file, size_t line, const std::string& name,
                    const std::vector<std::string>& failures, const std::string& output) {
    print_line(fmt::format(R"(    <testcase classname="{0}" name="{1}" file="{0}" line="{2}">)", xml_text(file),
                           xml_text(name), line));
    if (!failures.empty())
        print_line(fmt::format(R"(      <failure message="{}">{}</failure>)", xml_text(failures.front()),
                               xml_text(join(failures, "\n"))));
    if (!output.empty())
        print_line("      <system-out>" + xml_text(output) + "</system-out>");
    print_line("    </testcase>");
}

void print_query_case(const WorkloadQuery& query, const std::vector<std::string>& failures,
                      const std::vector<std::string>& notes) {
    constexpr size_t name_width = 100;
    print_testcase(query.file.empty() ? "--query" : query.file, query.line,
                   fmt::format("line {}: {}", query.line, query_excerpt(query.text, name_width)), failures,
                   query.text + '\n' + join(notes, "\n"));
}

} // namespace

void print_plans_junit(const GateReport& report) {
    const PlannedWorkload& workload = report.workload;
    const size_t faults = report.fails_for_schema() ? report.schema_faults.size() : 0;
    const std::string counts =
        fmt::format(R"(tests="{}" failures="{}" errors="0")",
                    workload.queries.size() + workload.rejected.size() + faults, report.failed_queries() + faults);
    print_line(R"(<?xml version="1.0" encoding="UTF-8"?>)");
    print_line("<testsuites " + counts + '>');
    print_line(R"(  <testsuite name="parts explain-projection" )" + counts + '>');
    for (const SchemaFault& fault : std::span(report.schema_faults).first(faults))
        print_testcase(fault.error.file, fault.line, "the migration at line " + std::to_string(fault.line),
                       {fault.error.message()}, fault.error.remedy);
    for (size_t i = 0; i < workload.queries.size(); ++i) {
        const PlannedQuery& planned = workload.queries[i];
        std::vector<std::string> notes{plan_summary(planned, report.verdicts[i])};
        for (const auto* texts : {&planned.plan().inexact, &planned.plan().warnings})
            notes.insert(notes.end(), texts->begin(), texts->end());
        print_query_case(planned.query, report.verdicts[i].failures, notes);
    }
    for (const RejectedQuery& rejected : workload.rejected)
        print_query_case(rejected.query, {rejected.error.message()}, {});
    print_line("  </testsuite>\n</testsuites>");
}

} // namespace parts::cli
