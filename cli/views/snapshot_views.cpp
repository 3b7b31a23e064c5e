#include "cli/views/snapshot_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {

void print_snapshot_json(const SnapshotReport& report, const std::string& output) {
    JsonWriter json;
    json.begin_object()
        .field("path", output)
        .field("format_version", snapshot_format_version)
        .field("bytes", report.bytes);
    json.field("other_definitions", report.other_definitions).key("tables").begin_array();
    for (const SnapshotTableReport& table : report.tables) {
        json.begin_object()
            .field("name", table.name)
            .field("parts", table.parts)
            .field("bytes_on_disk", table.bytes_on_disk);
        json.field("left_out_indexes", table.left_out_indexes).key("reveals").begin_array();
        for (const auto& [columns, what] : table.revealed)
            json.begin_object().field("columns", columns).field("what", what).end();
        json.end().end();
    }
    json.end().end();
}

void print_snapshot_text(const SnapshotReport& report, const std::string& output) {
    const auto print_item = [](const std::string& text) { print_line("  " + wrap(printable(text), 4)); };
    for (const SnapshotTableReport& table : report.tables) {
        print_line(styled(printable(table.name), Style::bold) +
                   fmt::format("  {}, {}", counted(table.parts, "part"), format_bytes(table.bytes_on_disk)));
        for (const auto& [columns, what] : table.revealed)
            print_item("reveals " + what + (columns.empty() ? "" : ": " + join(columns)));
        if (!table.left_out_indexes.empty())
            print_item("lacks the content of the indexes: " + join(table.left_out_indexes));
    }
    print_line(wrap(fmt::format("Wrote {} ({}), with the indexes of {} and the definitions of {}.", printable(output),
                                format_bytes(report.bytes), counted(report.tables.size(), "table"),
                                counted(report.other_definitions, "other table or view", "other tables and views")),
                    0));
}

} // namespace parts::cli
