#include "lib/check/checked_table.h"
#include "lib/install/journal.h"
#include "lib/install/table_access.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

Finding describe_install(const PastInstall& install) {
    Finding finding{.kind = FindingKind::unfinished_install,
                    .file = std::string(installs_directory) + '/' + base_name(install.path)};
    if (install.fault) {
        finding.kind = FindingKind::not_checked;
        finding.cause = "whether an install has finished: " + install.fault->message();
        finding.remedy = install.fault->remedy;
    } else if (install.state == InstallState::installing) {
        finding.cause = "an install or a repair was interrupted; no row is in the table twice";
        finding.remedy = "finish it";
        finding.commands = {{"install", install.path}};
    } else if (install.state == InstallState::undoing) {
        finding.cause = "the undoing of an install was interrupted; no row is in the table twice";
        finding.remedy = "finish it";
        finding.commands = {{"install", install.path, "--undo"}};
    } else {
        finding.kind = FindingKind::replaced_parts;
        finding.bytes = install.kept_bytes;
        finding.cause = install.state ? "an install keeps " + counted(install.replaced.size(), "part") +
                                            " that it replaced, " + format_bytes(install.kept_bytes) + " in all"
                                      : "an install was stopped before it changed the table";
        finding.remedy = "once you are content with the table, free the space";
        finding.commands = {{"install", install.path, "--clean"}};
    }
    return finding;
}

} // namespace

void check_installs(const CheckedTable& table, std::vector<Finding>& findings) {
    if (!table.found.is_whole || !table.is_live())
        return;
    std::set<PartName> replaced;
    for (const PastInstall& install : past_installs(table.found)) {
        findings.push_back(describe_install(install));
        replaced.insert(install.replaced.begin(), install.replaced.end());
    }
    for (Finding& note : findings) {
        if (note.kind != FindingKind::detached_part)
            continue;
        if (const std::optional<DetachedName> name = DetachedName::parse(base_name(note.part));
            name && replaced.contains(name->part)) {
            note.cause = "an install or a repair has replaced this part, so attaching it would duplicate rows";
            note.remedy = "leave it detached";
            note.duplicates_rows = true;
            note.commands.clear();
        }
    }
    const std::vector<std::string> directories = mounted_directories(table.found);
    // A server that starts attaches the table by itself.
    if (!directories.empty() && path_exists(detach_marker(directories.front())) && table.found.server_is_running())
        findings.push_back(
            {.kind = FindingKind::unfinished_install,
             .file = base_name(detach_marker(directories.front())),
             .cause = "an install or a repair has detached the table, and may not have attached it again",
             .remedy = "unless it is still running, run the same command again"});
}

} // namespace parts
