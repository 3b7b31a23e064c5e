#include "cli/options/now.h"
#include "cli/options/opening.h"
#include "cli/options/planning.h"
#include "cli/views/inspect_views.h"
#include "cli/views/terminal.h"
#include "lib/inspect/draft_schema.h"
#include "lib/inspect/unused.h"
#include "lib/table/completeness.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <ctime>

namespace parts::cli {
namespace {

/// Says on stderr which parts lack a projection that was required.
bool has_required_projections(const TableOverview& overview, const std::vector<std::string>& required) {
    bool has_all = true;
    for (const std::string& name : required) {
        const std::vector<std::string> lacking = overview.parts_lacking(name);
        if (!lacking.empty())
            print_notice(printable(overview.table.name + ": projection " + name + " is missing or broken in " +
                                   counted(lacking.size(), "part") + ": " + join_first(lacking)));
        has_all = has_all && lacking.empty();
    }
    return has_all;
}

void show_draft(JsonWriter* json, const TableOverview& overview, const ExprContext& context) {
    const std::string sql = draft_schema(overview, context);
    if (json == nullptr)
        print(sql);
    else
        json->begin_object()
            .field("name", overview.table.name)
            .field("path", overview.table.directory)
            .field("draft_schema", sql)
            .end();
}

RepeatedOptions repeated_options(const Invocation& invocation, const ExprContext& server) {
    RepeatedOptions repeated{.now = given_now(invocation, server)};
    std::ranges::transform(opening_arguments(invocation), std::back_inserter(repeated.opening), shell_quote);
    return repeated;
}

int run_inspect(const Invocation& invocation) {
    const InspectDetails details{invocation.has("--columns"), invocation.has("--files"), invocation.has("--marks")};
    std::vector<TableSnapshot> tables = open_tables(invocation.paths, open_options(invocation));

    const RepeatedOptions repeated =
        repeated_options(invocation, tables.empty() ? ExprContext() : tables.front().context);
    const int64_t now = repeated.now.value_or(std::time(nullptr));
    DataRootSearches searches(repeated);
    std::optional<LoggedQueries> log;
    if (invocation.has("--query-log"))
        log = {read_workload(invocation, {"--query-log"}), open_options(invocation)};

    JsonWriter json;
    if (invocation.wants_json())
        json.begin_object().key("tables").begin_array();
    InspectPrinter printer(tables, details, invocation.has("--all"));
    const bool drafts = invocation.has("--draft-schema");
    bool is_well = true;
    uint64_t unreadable = 0;
    std::optional<Error> why_partial;
    for (size_t i = 0; i < tables.size(); ++i) {
        const TableOverview overview = table_overview(std::move(tables[i]), now);
        if (!overview.table.definition && !overview.table.definition_file.path.empty())
            print_notice(printable("going on without the definition: " +
                                   overview.table.why_unknown(Fact::definition)->message()));
        print_unknowns(overview.table);
        if (!why_partial)
            why_partial = unless_partial_is_allowed(overview.table, why_parts_may_be_missing(overview.table));
        if (i != 0 && drafts && !invocation.wants_json())
            print_line();
        if (!drafts) {
            const TableRemedies remedies(overview, repeated);
            std::vector<Concern> concerns = find_concerns(overview, remedies);
            if (log)
                std::ranges::move(find_unused(overview, remedies, *log), std::back_inserter(concerns));
            searches.add(overview);
            if (invocation.wants_json())
                write_table_overview(json, overview, concerns, details);
            else
                printer.print(overview, concerns);
        } else if (tables.size() == 1 || overview.active_totals().rows != 0) {
            show_draft(invocation.wants_json() ? &json : nullptr, overview, overview.table.context);
        }
        is_well &= has_required_projections(overview, invocation.values("--require-projection"));
        is_well &= overview.count_faults(ErrorKind::damaged) == 0;
        unreadable += overview.count_faults(ErrorKind::unreadable);
    }
    const std::vector<DataRootSpace> data_roots = searches.finish();
    if (invocation.wants_json()) {
        json.end().key("data_roots").begin_array();
        for (const DataRootSpace& space : data_roots)
            write_data_root_space(json, space);
        json.end().end();
    } else if (!drafts) {
        printer.finish(data_roots);
    }
    if (!is_well || (unreadable == 0 && !why_partial))
        return is_well ? exit_yes : exit_no;
    flush_output();
    throw why_partial.value_or(Error::unreadable(counted(unreadable, "part") + " could not be read"));
}

} // namespace

Command inspect_command() {
    return {.name = "inspect",
            .summary = "Show the state of a table, and what fills the disk",
            .example = "parts inspect /var/lib/clickhouse/data/shop/events --columns",
            .options = {{"--all", "", "List every part, however many there are"},
                        {"--columns", "", "Also show each column's size, codec and ratio, the largest first"},
                        {"--files", "", "Also show each part's files"},
                        {"--marks", "", "Also show each part's granules and their keys"},
                        {.name = "--require-projection",
                         .value = "NAME",
                         .help = "Exit 1 unless every active part has this projection whole",
                         .repeatable = true},
                        {"--query-log", "FILE", "Name the projections and indexes that no query of this log uses"},
                        query_log_format_option(),
                        {"--now", "TIME", "The moment at which rows count as expired (default: the clock)"},
                        {"--draft-schema", "", "Print a CREATE TABLE statement guessed from the parts instead"}},
            .run = run_inspect};
}

} // namespace parts::cli
