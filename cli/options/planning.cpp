#include "cli/options/planning.h"

#include "cli/options/now.h"
#include "cli/options/opening.h"
#include "cli/views/terminal.h"
#include "lib/plan/hypothetical/hypothetical_projection.h"
#include "lib/plan/workload/query_log.h"
#include "lib/sql/lexer.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <cctype>
#include <fmt/core.h>

namespace parts::cli {
namespace {

QueryParameters query_parameters(const Invocation& invocation) {
    QueryParameters parameters;
    for (const std::string& text : invocation.values("--param")) {
        const size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw Error::usage("--param takes NAME=VALUE, not '" + text + "'");
        parameters[to_lower_ascii(text.substr(0, equals))] = text.substr(equals + 1);
    }
    return parameters;
}

std::string input_path(const std::string& given) {
    return given == "-" ? "/dev/stdin" : given;
}

} // namespace

std::vector<Option> with_planning_options(std::vector<Option> options) {
    options.push_back({"--query-log", "FILE", "Rows of system.query_log, or that table's directory"});
    options.push_back({.name = "--param",
                       .value = "NAME=VALUE",
                       .help = "The value of {NAME:Type} in the queries",
                       .repeatable = true});
    options.push_back({"--now", "TIME", "What now() and today() stand for (default: the clock)"});
    options.push_back({"--clickhouse-version", "VERSION", "The server's version, from 24.8 (default: 26.10)"});
    return options;
}

PlanOptions plan_options(const Invocation& invocation, const PlannedTables& tables) {
    std::optional<ClickHouseVersion> version;
    if (invocation.has("--clickhouse-version"))
        version = ClickHouseVersion::parse(invocation.value("--clickhouse-version"));
    if (version && *version < oldest_planned_version)
        throw Error::refused("ClickHouse " + version->text() + " plans with its old analyzer, which is not modelled",
                             "give " + oldest_planned_version.text() + " or later");
    return {version, invocation.bind_options().settings, given_now(invocation, tables.context())};
}

uint64_t what_if_memory(const Invocation& invocation) {
    return invocation.size("--memory-limit").value_or(default_what_if_memory);
}

PlannedTables open_planned_tables(const Invocation& invocation) {
    const OpenOptions options = open_options(invocation);
    if (invocation.paths.empty() && options.schema_file.empty())
        throw Error::usage("there is no table to plan for", "give its directory, or its definition with --schema");
    if (invocation.paths.empty())
        return {nullptr, options};
    const TableSnapshot found = open_table(invocation.paths, options);
    if (!found.projection.empty())
        throw Error::usage("a query is planned for a table, not for a projection", "give the table's directory");
    report_unknowns(found);
    return {&found, options};
}

Workload read_workload(const Invocation& invocation, const std::vector<std::string>& sources) {
    if (std::ranges::count_if(sources, [&](std::string_view option) { return invocation.has(option); }) != 1)
        throw Error::usage("exactly one of " + join(sources) + " is needed", "give the queries in one of them");
    if (invocation.has("--query-log"))
        return read_query_log(input_path(invocation.value("--query-log")), open_options(invocation));
    const std::string file = invocation.value("--query-file");
    return parse_workload(invocation.has("--query") ? invocation.value("--query") : read_file(input_path(file)), file,
                          query_parameters(invocation));
}

void write_skipped(JsonWriter& json, const Workload& workload) {
    json.key("skipped").begin_array();
    for (const SkippedStatement& skipped : workload.skipped)
        json.begin_object()
            .field("line", skipped.line)
            .field("count", skipped.count)
            .field("reason", skipped.reason)
            .end();
    json.end();
}

std::vector<std::string> describe_skipped(const Workload& workload) {
    constexpr size_t most_shown = 20;
    std::vector<std::string> lines;
    uint64_t total = 0;
    for (const SkippedStatement& skipped : workload.skipped) {
        total += skipped.count;
        const std::string times = skipped.count == 1 ? "" : " (" + counted(skipped.count, "time") + ')';
        if (lines.size() < most_shown)
            lines.push_back(fmt::format("  line {}{}: {}", skipped.line, times, printable(skipped.reason)));
    }
    if (total != 0)
        lines.insert(lines.begin(), "Skipped " + counted(total, "statement") +
                                        (workload.skipped.size() > most_shown ? "; --format json lists all:" : ":"));
    return lines;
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
