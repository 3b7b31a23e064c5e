#include "cli/options/planning.h"

#include "cli/options/now.h"
#include "cli/options/opening.h"
#include "cli/views/terminal.h"
#include "lib/plan/hypothetical/hypothetical_projection.h"
#include "lib/plan/workload/query_log.h"
#include "lib/sql/lexer.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts::cli {
namespace {

Variables named_values(const Invocation& invocation, const std::string& option) {
    Variables values;
    for (const std::string& text : invocation.values(option)) {
        const size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw Error::usage(fmt::format("{} takes NAME=VALUE, not '{}'", option, text));
        values[text.substr(0, equals)] = text.substr(equals + 1);
    }
    return values;
}

QueryParameters query_parameters(const Invocation& invocation) {
    QueryParameters parameters;
    for (const auto& [name, value] : named_values(invocation, "--param"))
        parameters[to_lower_ascii(name)] = value;
    return parameters;
}

} // namespace

Option query_log_format_option() {
    return {"--query-log-format",
            "FORMAT",
            "The log's format; auto goes by .tsv and .csv, and else takes JSON",
            {"auto", "JSONEachRow", "TSVWithNames", "CSVWithNames"}};
}

std::vector<Option> with_planning_options(std::vector<Option> options) {
    options.push_back(
        {"--query-log", "FILE", "Rows of system.query_log, which may be gzipped, or that table's directory"});
    options.push_back(query_log_format_option());
    options.push_back({.name = "--schema",
                       .value = "FILE",
                       .help = "CREATE statements or migrations, or a folder of them",
                       .repeatable = true});
    options.push_back({.name = "--var",
                       .value = "NAME=VALUE",
                       .help = "The value of ${NAME} in migrations and queries",
                       .repeatable = true});
    options.push_back({.name = "--param",
                       .value = "NAME=VALUE",
                       .help = "The value of {NAME:Type} in queries and migrations",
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
    if (invocation.paths.empty() && !invocation.has("--schema"))
        throw Error::usage("there is no table to plan for", "give its directory, or its definition with --schema");
    if (!invocation.paths.empty() && invocation.paths.front().empty())
        throw Error::usage("the path is empty", "give a table's directory, a data root or a snapshot");
    OpenOptions options = open_options(invocation);
    options.on_open = [announce = options.on_open](const TableSnapshot& table) {
        announce(table);
        if (!table.origin->is_whole_server)
            report_unknowns(table);
    };
    return {invocation.paths.empty() ? "" : invocation.paths.front(),
            {invocation.values("--schema"), named_values(invocation, "--var"), query_parameters(invocation)},
            options};
}

void print_schema_faults(const Schema& schema, bool are_failures) {
    for (const SchemaFault& fault : schema.faults)
        print_notice((are_failures ? "" : "warning: ") + printable(fault.error.message()) +
                     (fault.error.remedy.empty() ? "" : "\n  remedy: " + printable(fault.error.remedy)));
}

Workload read_workload(const Invocation& invocation, const std::vector<std::string>& sources) {
    if (std::ranges::count_if(sources, [&](std::string_view option) { return invocation.has(option); }) != 1)
        throw Error::usage("exactly one of " + join(sources) + " is needed", "give the queries in one of them");
    if (invocation.has("--query-log")) {
        const std::string format = invocation.value("--query-log-format");
        return read_query_log(invocation.value("--query-log"), format == "auto" ? "" : format,
                              open_options(invocation));
    }
    const Variables variables = named_values(invocation, "--var");
    if (invocation.has("--query-file"))
        return read_query_files(invocation.values("--query-file"), variables, query_parameters(invocation));
    Workload workload;
    workload.add_script(with_variables(invocation.value("--query"), variables), "", query_parameters(invocation));
    return workload;
}

} // namespace parts::cli
