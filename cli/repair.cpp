#include "cli/options/writing.h"
#include "cli/views/repair_views.h"
#include "cli/views/terminal.h"
#include "lib/repair/repair_table.h"

#include <algorithm>

namespace parts::cli {
namespace {

int run_repair(const Invocation& invocation) {
    RepairOptions options;
    read_write_options(invocation, options);
    const std::vector<std::string> only = invocation.values("--only");
    options.only = {only.begin(), only.end()};
    options.opening = open_options(invocation);
    options.server = {invocation.value("--client"), [](const std::string& text) { print_notice(printable(text)); }};
    options.fill_defaults = invocation.has("--fill-defaults");
    options.detaches_healthy = invocation.has("--detach-healthy");
    const TableSnapshot table = open_table(invocation.paths, options.opening);
    std::vector<RepairOutcome> outcomes;
    repair_table(table, options, [&](const RepairOutcome& outcome) {
        outcomes.push_back(outcome);
        if (!invocation.wants_json())
            print_repair_outcome(table.name, outcome);
    });
    if (invocation.wants_json())
        print_repair_json(table.name, outcomes, options.dry_run);
    else if (outcomes.empty())
        print_line(printable(table.name) + ": there is nothing to repair" +
                   (only.empty() ? "" : " in what --only names"));
    return std::ranges::all_of(outcomes, &RepairOutcome::is_repaired) ? exit_yes : exit_no;
}

} // namespace

Command repair_command() {
    std::vector<Option> options = with_source_options(
        {{.name = "--only", .value = "NAME", .help = "Repair only this part or file", .repeatable = true},
         {"--fill-defaults", "", "Keep damaged rows, with defaults in the damaged columns"},
         {"--detach-healthy", "", "Let a healthy part leave the table although no other has all its rows"},
         {"--client", "COMMAND", "Repair while the server runs, and reach it with this"},
         {"--dry-run", "", "Say what would be done, and change nothing"}});
    std::erase_if(options, [](const Option& option) { return option.name == "--no-fsync"; });
    return {.name = "repair",
            .summary = "Mend the damage that check finds in a table, and delete nothing",
            .example = "parts repair /var/lib/clickhouse/data/shop/events --only 202601_2_2_0",
            .paths = PathCount::one,
            .options = std::move(options),
            .run = run_repair};
}

} // namespace parts::cli
