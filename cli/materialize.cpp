#include "lib/materialize/materialize.h"

#include "cli/views/terminal.h"
#include "cli/writing.h"
#include "formats/base/machine.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

void print_materialized_json(const std::vector<MaterializedPart>& parts, bool dry_run, const Effort& effort) {
    JsonWriter json;
    json.begin_object().key("parts").begin_array();
    for (const MaterializedPart& part : parts) {
        json.begin_object().field("name", part.name.to_string()).field("path", part.path);
        json.field("sources", std::vector{part.source.to_string()}).field("rows", part.rows);
        json.field("built", part.built).field("dropped", part.dropped).end();
    }
    json.end().field("dry_run", dry_run);
    effort.add_to(json);
    json.end();
}

void print_materialized_text(const std::vector<MaterializedPart>& parts, bool dry_run, const Effort& effort) {
    if (parts.empty()) {
        print_line("No part lacks these projections.");
        return;
    }
    TextTable table("lrl", {"part", "rows", "built"});
    for (const MaterializedPart& part : parts)
        table.add({printable(part.name.to_string()), format_count(part.rows),
                   part.built.empty() ? "-" : printable(join(part.built))});
    table.print();
    print_line(dry_run ? "Dry run: nothing was written."
                       : fmt::format("Took {:.2f} s, with {} of memory at most.", effort.seconds(),
                                     format_bytes(peak_memory_bytes())));
}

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
