#include "cli/check_views.h"
#include "cli/options/opening.h"
#include "cli/script_file.h"
#include "cli/views/progress.h"
#include "cli/views/terminal.h"

#include <algorithm>

namespace parts::cli {
namespace {

std::vector<TableReport> check_with_progress(const Invocation& invocation) {
    ProgressBar bar(ProgressUnit::bytes);
    CheckOptions options{.depth = invocation.has("--quick") ? CheckDepth::sizes : CheckDepth::full};
    if (ProgressBar::is_visible())
        options.progress = [&](uint64_t done, uint64_t total) { bar.update("checking", done, total); };
    OpenOptions opening = open_options(invocation);
    opening.keeps_broken_backups = true;
    return check_tables(open_tables(invocation.paths, opening), options);
}

/// Why a run that found no damage does not show the tables sound; nothing if it does.
std::optional<Error> reason_for_doubt(const std::vector<TableReport>& reports) {
    for (const TableReport& report : reports)
        if (report.out_of_reach)
            return report.out_of_reach;
    if (std::ranges::any_of(reports, &TableReport::has_unreadable_files))
        return Error::unreadable("some files could not be read, and so were not checked",
                                 "run as the user that owns the data, and look at the disk");
    uint64_t parts = 0;
    uint64_t closed = 0;
    for (const TableReport& report : reports) {
        parts += report.parts;
        closed += report.closed_parts;
    }
    if (closed != 0 && closed == parts)
        return Error::refused("no part could be opened, so nothing was checked", "see what is listed as not checked");
    return std::nullopt;
}

int run_check(const Invocation& invocation) {
    const std::string script = invocation.value("--repair-script");
    if (invocation.has("--repair-script"))
        require_script_file("--repair-script", script, repair_script_title);
    const std::vector<TableReport> reports = check_with_progress(invocation);
    const bool has_damage =
        std::ranges::any_of(reports, [](const TableReport& report) { return report.count(Severity::damage) != 0; });
    const std::optional<Error> doubt = reason_for_doubt(reports);
    const RepairWording wording(invocation);
    if (invocation.has("--repair-script"))
        write_script_file(script, wording.script(reports));
    if (invocation.wants_json()) {
        write_check_reports(reports, wording, !has_damage && !doubt);
    } else {
        print_check_reports(reports, wording, invocation.has("--all"));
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
                        {"--repair-script", "FILE", "Write all remedies as one shell script, which deletes nothing"}},
            .run = run_check};
}

} // namespace parts::cli
