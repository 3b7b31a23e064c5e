#include "cli/options/opening.h"
#include "cli/views/diff_views.h"
#include "cli/views/progress.h"
#include "cli/views/terminal.h"
#include "lib/diff/diff_tables.h"
#include "lib/scan/request.h"

#include <algorithm>

namespace parts::cli {
namespace {

int run_diff(const Invocation& invocation) {
    OpenOptions opening = open_options(invocation);
    opening.prefers_metadata = true;
    const TableSnapshot first = open_table({invocation.paths[0]}, opening);
    const TableSnapshot second = open_table({invocation.paths[1]}, opening);
    const DiffOptions options{.columns = parse_column_names(invocation.value("--columns")),
                              .partitions = invocation.values("--partition"),
                              .as_stored = invocation.has("--as-stored")};
    const TableDiff diff = [&] {
        ProgressBar bar;
        return diff_tables({&first, &second}, options,
                           [&](uint64_t done, uint64_t total) { bar.update("diff", done, total); });
    }();
    report_unknowns(first);
    report_unknowns(second);
    for (const std::string& notice : diff.notices)
        print_notice(printable(notice));
    (invocation.wants_json() ? print_diff_json : print_diff_text)(diff);
    if (diff.sameness() != Sameness::unknown)
        return diff.sameness() == Sameness::same ? exit_yes : exit_no;
    flush_output();
    throw Error(*std::ranges::find(diff.partitions, Sameness::unknown, &PartitionDiff::sameness)->why_unknown);
}

} // namespace

Command diff_command() {
    return {
        .name = "diff",
        .summary = "Say whether two tables hold the same rows, and where not",
        .example = "parts diff /var/lib/clickhouse/data/shop/events /backups/monday/data/shop/events",
        .paths = PathCount::two,
        .options = {{"--columns", "NAMES", "Compare only these columns, separated by commas"},
                    {.name = "--partition", .value = "ID", .help = "Compare only this partition", .repeatable = true},
                    {"--as-stored", "", "Do not collapse rows first, as the engine's merges would"}},
        .run = run_diff};
}

} // namespace parts::cli
