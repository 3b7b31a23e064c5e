#include "cli/views/explain_views.h"
#include "cli/views/terminal.h"
#include "cli/views/workload_views.h"
#include "lib/wording/wording.h"

#include <cctype>
#include <fmt/core.h>

namespace parts::cli {
namespace {

/// A code host takes about 65,000 characters in a comment.
constexpr size_t most_table_bytes = 28'000;

/// Text that may hold a user's. Within <code> a name is no mention and an address no link, and a character reference is
/// never markup. An underscore within a word starts no emphasis, and so stays readable.
std::string as_code(std::string_view given) {
    const std::string text = printable(given);
    const auto is_in_word = [&](size_t i) {
        return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
    };
    std::string out = "<code>";
    for (size_t i = 0; i < text.size(); ++i) {
        const bool is_markup = std::string_view("\\`*[]<>&|~$@").find(text[i]) != std::string_view::npos ||
                               (text[i] == '_' && !(is_in_word(i - 1) && is_in_word(i + 1))) ||
                               text.compare(i, 3, "://") == 0 ||
                               (text[i] == '.' && i >= 3 && text.compare(i - 3, 3, "www") == 0);
        out += is_markup ? fmt::format("&#{};", static_cast<int>(text[i])) : std::string(1, text[i]);
    }
    return out + "</code>";
}

std::string query_row(const WorkloadQuery& query, const std::string& finding) {
    constexpr size_t excerpt_width = 100;
    return fmt::format("| {} | {} | {} |", as_code(query.place()), as_code(query_excerpt(query.text, excerpt_width)),
                       as_code(finding));
}

void print_markdown_table(const char* last_heading, const std::vector<std::string>& rows) {
    print_line(fmt::format("\n| Where | Query | {} |\n|---|---|---|", last_heading));
    size_t bytes = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
        bytes += rows[i].size();
        if (bytes > most_table_bytes)
            return print_line(
                fmt::format("\nThe JUnit and JSON reports have the other {}.", format_count(rows.size() - i)));
        print_line(rows[i]);
    }
}

} // namespace

void print_plans_markdown(const GateReport& report) {
    const PlannedWorkload& workload = report.workload;
    std::vector<std::string> failed;
    std::vector<std::string> passed;
    for (const SchemaFault& fault : report.schema_faults)
        (report.strict ? failed : passed)
            .push_back(fmt::format("| {} | a migration | {} |", as_code(fault.error.file), as_code(fault.error.cause)));
    for (const RejectedQuery& rejected : workload.rejected)
        failed.push_back(query_row(rejected.query, rejected.error.message()));
    for (size_t i = 0; i < workload.queries.size(); ++i) {
        const PlannedQuery& planned = workload.queries[i];
        if (const QueryVerdict& verdict = report.verdicts[i]; verdict.failures.empty())
            passed.push_back(query_row(planned.query, plan_summary(planned, verdict)));
        else
            failed.push_back(query_row(planned.query, join(verdict.failures, "; ")));
    }
    print_line(fmt::format("### Query plans: {}\n\n{}", report.passes() ? "passed" : "failed", gate_summary(report)));
    if (!failed.empty())
        print_markdown_table("Why it fails", failed);
    if (passed.empty())
        return;
    print_line("\n<details><summary>What passes</summary>");
    print_markdown_table("Plan", passed);
    print_line("\n</details>");
}

} // namespace parts::cli
