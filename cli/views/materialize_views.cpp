#include "cli/views/materialize_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "formats/base/machine.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {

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

} // namespace parts::cli
