#include "cli/views/install_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t installed_parts_shown = 20;

const char* route_name(InstallRoute route) {
    if (route == InstallRoute::stopped_server)
        return "stopped_server";
    return route == InstallRoute::detach_and_attach ? "detach_and_attach" : "replace_partition";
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

} // namespace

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

void print_install_text(const std::vector<InstallResult>& results, const InstallOptions& options) {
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
}

} // namespace parts::cli
