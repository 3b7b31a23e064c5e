#include "lib/install/install.h"

#include "cli/options/opening.h"
#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t installed_parts_shown = 20;
/// In the order of BlockChoice.
const std::vector<std::string> block_choices{"auto", "original", "oldest", "newest"};

InstallOptions install_options(const Invocation& invocation) {
    if (invocation.has("--undo") && invocation.has("--clean"))
        throw Error::usage("give either --undo or --clean");
    const InstallAction action = invocation.has("--undo")    ? InstallAction::undo
                                 : invocation.has("--clean") ? InstallAction::clean
                                                             : InstallAction::install;
    if (action != InstallAction::install && invocation.has("--partition"))
        throw Error::usage("--undo and --clean take a whole install, and no --partition");
    OpenOptions opening = open_options(invocation);
    opening.partitions.clear();
    return {.action = action,
            .into = invocation.value("--into"),
            .opening = std::move(opening),
            .server = {invocation.value("--client"), [](const std::string& text) { print_notice(printable(text)); }},
            .blocks = static_cast<BlockChoice>(std::ranges::find(block_choices, invocation.value("--install-as")) -
                                               block_choices.begin()),
            .partitions = invocation.values("--partition"),
            .writes_are_stopped = invocation.has("--writes-are-stopped"),
            .dry_run = invocation.has("--dry-run")};
}

const char* route_name(InstallRoute route) {
    if (route == InstallRoute::stopped_server)
        return "stopped_server";
    return route == InstallRoute::detach_and_attach ? "detach_and_attach" : "replace_partition";
}

void print_install_json(const std::vector<InstallResult>& results, bool dry_run) {
    JsonWriter json;
    json.begin_object().key("tables").begin_array();
    for (const InstallResult& result : results) {
        json.begin_object().field("name", result.table).field("path", result.directory);
        json.field("route", route_name(result.route)).key("parts").begin_array();
        for (const InstalledPart& part : result.parts) {
            json.begin_object()
                .field("name", part.name.to_string())
                .field("installed_as", part.installed_as.to_string());
            json.field("rows", part.rows).field("sources", part.sources).field("was_there", part.was_there).end();
        }
        json.end().field("kept_bytes", result.kept_bytes).field("pause_seconds", result.pause_seconds);
        json.field("own_pause_seconds", result.own_pause_seconds).field("follow_up", result.follow_up).end();
    }
    json.end().field("dry_run", dry_run).end();
}

void print_installed_parts(const InstallResult& result, bool undoes) {
    TextTable lines("lrl");
    for (const InstalledPart& part :
         std::span(result.parts).first(std::min(result.parts.size(), installed_parts_shown)))
        lines.add({printable(part.installed_as.to_string()), counted(part.rows, "row"),
                   part.was_there ? "was already there"
                   : part.sources.empty()
                       ? ""
                       : (undoes ? "gives way to " : "replaces ") + printable(join_first(part.sources, 2))});
    lines.print(2);
    if (result.parts.size() > installed_parts_shown)
        print_line("  and " + format_count(result.parts.size() - installed_parts_shown) +
                   " more, which --format json lists");
}

void print_install_result(const InstallResult& result, const InstallOptions& options) {
    const std::string table = styled(printable(result.table), Style::bold) + ": ";
    const auto verb = [&](const char* done, const char* planned) { return options.dry_run ? planned : done; };
    if (options.action == InstallAction::clean)
        return print_line(table + verb("removed ", "would remove ") + format_bytes(result.kept_bytes) +
                          " of replaced parts");
    const bool undoes = options.action == InstallAction::undo;
    const size_t count = std::ranges::count(result.parts, false, &InstalledPart::was_there);
    if (count == 0)
        print_line(table + (undoes ? "there is nothing to undo" : "the parts are already installed"));
    else
        print_line(table + (undoes ? verb("took out ", "would take out ") : verb("installed ", "would install ")) +
                   counted(count, "part"));
    print_installed_parts(result, undoes);
    if (result.route == InstallRoute::detach_and_attach && count != 0)
        print_line(options.dry_run
                       ? "The table would be detached for a moment, and queries and inserts would fail meanwhile."
                       : fmt::format("The table was detached for {:.2f} s.", result.pause_seconds));
    if (!result.follow_up.empty())
        print_line("The parts lack indexes or statistics. These build them, after which --undo is refused:");
    for (const std::string& statement : result.follow_up)
        print_line("  " + printable(statement) + ';');
}

int run_install(const Invocation& invocation) {
    const InstallOptions options = install_options(invocation);
    const std::vector<InstallResult> results = install(invocation.paths.front(), options);
    if (invocation.wants_json()) {
        print_install_json(results, options.dry_run);
        return exit_yes;
    }
    uint64_t kept = 0;
    for (const InstallResult& result : results) {
        print_install_result(result, options);
        kept += result.kept_bytes;
    }
    if (options.dry_run)
        print_line("Dry run: nothing was changed.");
    else if (kept != 0 && options.action == InstallAction::install)
        print_line(wrap("The replaced parts, " + format_bytes(kept) +
                            ", are kept. The same command with --undo puts them back, and with --clean removes them.",
                        0));
    return exit_yes;
}

} // namespace

Command install_command() {
    return {
        .name = "install",
        .summary = "Put the parts of an --output directory into their table",
        .example = "parts install merged --client 'clickhouse-client -u admin'",
        .paths = PathCount::one,
        .options = {{"--into", "DIR", "The table's directory, where it is not the one that was read"},
                    {"--client", "COMMAND", "Reach a running server with this (default: clickhouse-client)"},
                    {"--writes-are-stopped", "", "Confirm that nothing writes to a Replicated table"},
                    {"--install-as", "PLACE", "Where rows that the table lacks go among its others", block_choices},
                    {.name = "--partition", .value = "ID", .help = "Install only this partition", .repeatable = true},
                    {"--undo", "", "Put back the parts that the install replaced"},
                    {"--clean", "", "Remove the parts that the install replaced"},
                    {"--dry-run", "", "Say what would be done, and change nothing"}},
        .run = run_install};
}

} // namespace parts::cli
