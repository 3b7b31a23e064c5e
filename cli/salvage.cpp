#include "lib/salvage/salvage.h"
#include "cli/options/writing.h"
#include "cli/views/salvage_views.h"
#include "cli/views/terminal.h"

namespace parts::cli {
namespace {

int run_salvage(const Invocation& invocation) {
    const TableSnapshot found = open_table(invocation.paths, open_options(invocation));
    const bool fill_defaults = invocation.has("--fill-defaults");
    WriteOptions options;
    SalvageResult result;
    run_writing(invocation, options, [&] { result = salvage_part(found, fill_defaults, options); });
    for (const std::string& notice : result.notices)
        print_notice(printable(notice));
    if (result.path.empty() && !fill_defaults)
        print_notice("--fill-defaults keeps the rows whose key columns survive");
    if (invocation.wants_json()) {
        print_salvage_json(result);
    } else {
        print_salvage_text(result);
        if (!result.path.empty())
            print_next_step(invocation);
    }
    return result.damaged_rows(false) == 0 ? exit_yes : exit_no;
}

} // namespace

Command salvage_command() {
    return {
        .name = "salvage",
        .summary = "Write the rows of a damaged part that can still be read",
        .example = "parts salvage /var/lib/clickhouse/data/shop/events/202601_2_2_0 --output salvaged",
        .paths = PathCount::one,
        .options = with_source_options(
            {{.name = "--output", .value = "DIR", .help = "Write the part here, for parts install", .required = true},
             {"--fill-defaults", "", "Keep damaged rows, with defaults in the damaged columns"}}),
        .run = run_salvage};
}

} // namespace parts::cli
