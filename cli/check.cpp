#include "cli/options/opening.h"
#include "cli/views/check_views.h"
#include "cli/views/progress.h"
#include "cli/views/terminal.h"
#include "lib/repair/repair_plan.h"
#include "lib/repair/script_file.h"

namespace parts::cli {
namespace {

std::vector<TableReport> check_with_progress(const Invocation& invocation) {
    ProgressBar bar(ProgressUnit::bytes);
    CheckOptions options{
        .depth = invocation.has("--quick") ? CheckDepth::sizes : CheckDepth::full,
        .client = invocation.value("--client"),
        .on_checked = [](const CheckedTable& table, TableReport& report) { plan_repairs(table, report); }};
    if (ProgressBar::is_visible())
        options.progress = [&](uint64_t done, uint64_t total) { bar.update("checking", done, total); };
    OpenOptions opening = open_options(invocation);
    opening.keeps_broken_backups = true;
    return check_tables(open_tables(invocation.paths, opening), options);
}

int run_check(const Invocation& invocation) {
    const std::string script = invocation.value("--repair-script");
    if (invocation.has("--repair-script"))
        require_script_file("--repair-script", script, repair_script_title);
    const std::vector<TableReport> reports = check_with_progress(invocation);
    const auto [has_damage, doubt] = verdict_on(reports);
    const CommandOptions options = options_to_pass_on(invocation);
    if (invocation.has("--repair-script"))
        write_script_file(script, repair_script(reports, options));
    if (invocation.wants_json()) {
        write_check_reports(reports, options, !has_damage && !doubt);
    } else {
        print_check_reports(reports, options, invocation.has("--all"));
        if (!script.empty())
            print_line("Read " + printable(script) + ", then run it with the server stopped.");
        else if (has_damage)
            print_line("--repair-script FILE writes the remedies as one script.");
    }
    if (has_damage || !doubt)
        return has_damage ? exit_no : exit_yes;
    flush_output();
    throw Error(*doubt);
}

} // namespace

Command check_command() {
    return {.name = "check",
            .summary = "Find all damage in parts, tables or a whole server, with remedies",
            .example = "parts check /var/lib/clickhouse --repair-script repair.sh",
            .options = {{"--quick", "", "Compare the files' sizes only"},
                        {"--all", "", "List every finding, rather than one of each group of like ones"},
                        {"--repair-script", "FILE", "Write all remedies as one shell script, which deletes nothing"},
                        {"--client", "COMMAND", "Ask a running server, with this client, for Keeper's list of parts"}},
            .run = run_check};
}

} // namespace parts::cli
