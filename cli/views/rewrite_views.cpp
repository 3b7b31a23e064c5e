#include "cli/views/rewrite_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "formats/base/machine.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

constexpr size_t rewritten_parts_shown = 20;

} // namespace

void print_rewritten_json(const RewriteResult& result, bool dry_run, const Effort& effort) {
    JsonWriter json;
    json.begin_object().key("parts").begin_array();
    for (const RewrittenPart& part : result.parts) {
        json.begin_object().field("name", part.name.to_string()).field("partition_id", part.name.partition);
        json.field("path", part.path).field("rows", part.rows).field("bytes_on_disk", part.bytes_on_disk).end();
    }
    json.end().field("source_parts", result.source_parts).field("selected_rows", result.selected_rows);
    json.field("bytes_needed", result.bytes_needed).field("dry_run", dry_run);
    effort.add_to(json);
    json.end();
}

void print_rewritten_text(const RewriteResult& result, bool dry_run, const Effort& effort) {
    if (dry_run)
        return print_line(fmt::format("Dry run: {} would be read, and about {} of free space is needed.",
                                      counted(result.source_parts, "part"), format_bytes(result.bytes_needed)));
    TextTable table("lrr", {"part", "rows", "size"});
    uint64_t rows = 0;
    for (size_t i = 0; i < result.parts.size(); ++i) {
        const RewrittenPart& part = result.parts[i];
        rows += part.rows;
        if (i < rewritten_parts_shown)
            table.add({printable(part.name.to_string()), format_count(part.rows), format_bytes(part.bytes_on_disk)});
    }
    if (!result.parts.empty())
        table.print();
    if (result.parts.size() > rewritten_parts_shown)
        print_line(fmt::format("and {} more, which --format json lists",
                               format_count(result.parts.size() - rewritten_parts_shown)));
    print_line(fmt::format("Rewrote {} of {} as {} in {}. Took {:.2f} s, with {} of memory at most.",
                           counted(result.selected_rows, "row"), counted(result.source_parts, "part"),
                           counted(rows, "row"), counted(result.parts.size(), "part"), effort.seconds(),
                           format_bytes(peak_memory_bytes())));
}

} // namespace parts::cli
