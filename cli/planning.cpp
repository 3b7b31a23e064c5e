#include "cli/planning.h"

#include "cli/opening.h"
#include "cli/terminal.h"
#include "lib/plan/what_if.h"

#include <cctype>

namespace parts::cli {

std::vector<Option> with_planning_options(std::vector<Option> options) {
    options.push_back({"--clickhouse-version", "VERSION", "Whose planner rules to follow", {"26.10", "26.7"}});
    return options;
}

PlanOptions plan_options(const Invocation& invocation) {
    const bool older = invocation.value("--clickhouse-version") == "26.7";
    return {older ? PlannerVersion::v26_7 : PlannerVersion::v26_10, invocation.bind_options().settings};
}

uint64_t what_if_memory(const Invocation& invocation) {
    return invocation.size("--memory-limit").value_or(default_what_if_memory);
}

std::unique_ptr<TableIndexes> open_planned_table(const Invocation& invocation) {
    const TableSnapshot found = open_table(invocation.paths, open_options(invocation));
    if (!found.projection.empty())
        throw Error::usage("a query is planned for a table, not for a projection", "give the table's directory");
    report_unknowns(found);
    return std::make_unique<TableIndexes>(found);
}

std::vector<WorkloadQuery> read_workload(const Invocation& invocation) {
    if (invocation.has("--query") == invocation.has("--query-file"))
        throw Error::usage("exactly one of --query and --query-file is needed", "give the query in one of them");
    if (invocation.has("--query"))
        return parse_workload(invocation.value("--query"), "");
    const std::string file = invocation.value("--query-file");
    return parse_workload(read_file(file == "-" ? "/dev/stdin" : file), file);
}

std::string query_excerpt(std::string_view text, size_t width) {
    std::string line;
    for (const char c : text) {
        const bool starts_character = (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
        const bool blank = std::isspace(static_cast<unsigned char>(c)) != 0;
        if (line.size() + 3 >= width && starts_character && !blank)
            return printable(line) + "...";
        if (!blank || !line.ends_with(' '))
            line += blank ? ' ' : c;
    }
    return printable(line.substr(0, line.find_last_not_of(' ') + 1));
}

} // namespace parts::cli
