#include "lib/materialize/materialize.h"
#include "cli/options/writing.h"
#include "cli/views/materialize_views.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

int run_materialize(const Invocation& invocation) {
    const Effort effort;
    const ProjectionChoice choice{invocation.values("--projection"), invocation.has("--repair")};
    if (choice.names.empty() && !choice.repairs)
        throw Error::usage("materialize needs --projection NAME or --repair");
    const TableSnapshot found = open_table(invocation.paths, open_options(invocation));
    WriteOptions options;
    MaterializeResult result;
    run_writing(invocation, options, [&] { result = materialize_projections(found, choice, options); });

    for (const std::string& notice : result.notices)
        print_notice(printable(notice));
    for (const MaterializedPart& part : result.parts) {
        if (!part.dropped.empty())
            print_notice(fmt::format("{}: left out as broken or undeclared: projection {}", part.source.to_string(),
                                     printable(join(part.dropped))));
    }
    if (invocation.wants_json()) {
        print_materialized_json(result.parts, options.dry_run, effort);
    } else {
        print_materialized_text(result.parts, options.dry_run, effort);
        if (!result.parts.empty() && !options.dry_run)
            print_next_step(invocation);
    }
    return exit_yes;
}

} // namespace

Command materialize_command() {
    return {
        .name = "materialize",
        .summary = "Build the projections that parts lack, or have broken",
        .example = "parts materialize /var/lib/clickhouse/data/shop/events --projection by_city --in-place",
        .options = with_write_options(
            {{.name = "--projection", .value = "NAME", .help = "A declared projection to build", .repeatable = true},
             {"--repair", "", "Build again every projection that is broken, and drop undeclared ones"}}),
        .run = run_materialize};
}

} // namespace parts::cli
