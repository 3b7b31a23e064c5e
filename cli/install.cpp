#include "lib/install/install.h"
#include "cli/options/opening.h"
#include "cli/views/install_views.h"
#include "cli/views/terminal.h"

#include <algorithm>

namespace parts::cli {
namespace {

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

int run_install(const Invocation& invocation) {
    const InstallOptions options = install_options(invocation);
    const std::vector<InstallResult> results = install(invocation.paths.front(), options);
    if (invocation.wants_json())
        print_install_json(results, options.dry_run);
    else
        print_install_text(results, options);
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
