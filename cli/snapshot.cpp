#include "cli/options/opening.h"
#include "cli/views/snapshot_views.h"
#include "lib/snapshot/snapshot_file.h"
#include "lib/snapshot/take_snapshot.h"

namespace parts::cli {
namespace {

int run_snapshot(const Invocation& invocation) {
    const SnapshotOptions options{invocation.value("--output"), invocation.has("--text-indexes")};
    const SnapshotReport report = write_snapshot(invocation.paths.front(), open_options(invocation), options);
    (invocation.wants_json() ? print_snapshot_json : print_snapshot_text)(report, options.output);
    return exit_yes;
}

} // namespace

Command snapshot_command() {
    return {
        .name = "snapshot",
        .summary = "Save the indexes of tables without their rows, to plan queries elsewhere",
        .example = "parts snapshot /var/lib/clickhouse --output production.snapshot",
        .paths = PathCount::one,
        .options =
            {
                {.name = "--output",
                 .value = "FILE",
                 .help = "The file to write; an earlier snapshot is replaced",
                 .required = true},
                {"--text-indexes", "", "Also save the tokens of text indexes, which are large and reveal the text"},
            },
        .run = run_snapshot,
    };
}

} // namespace parts::cli
