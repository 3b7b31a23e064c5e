#include "cli/views/terminal.h"
#include "cli/writing.h"
#include "lib/repair/repair_table.h"

#include <algorithm>

namespace parts::cli {
namespace {

void print_repair_outcome(const std::string& table, const RepairOutcome& outcome) {
    constexpr size_t indent = 2;
    print_line(styled(printable(table + ", " + outcome.subject), Style::bold) +
               (outcome.is_repaired ? "" : ": " + styled("NOT REPAIRED", Style::red)));
    print_line("  " + wrap(printable(outcome.text), indent));
    if (!outcome.remedy.empty())
        print_line("  " + wrap("remedy: " + printable(outcome.remedy), indent));
    flush_output();
}

void print_repair_json(const std::string& table, const std::vector<RepairOutcome>& outcomes, bool dry_run) {
    JsonWriter json;
    json.begin_object().field("table", table).key("repairs").begin_array();
    for (const RepairOutcome& outcome : outcomes) {
        json.begin_object().field("subject", outcome.subject).field("repaired", outcome.is_repaired);
        json.field("text", outcome.text).field("lost_rows", outcome.lost_rows);
        json.field("remedy", outcome.remedy.empty() ? std::nullopt : std::optional(outcome.remedy)).end();
    }
    json.end().field("dry_run", dry_run).end();
}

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
