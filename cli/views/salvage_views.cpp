#include "cli/views/salvage_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

namespace parts::cli {
namespace {

void write_damaged_rows(JsonWriter& json, const SalvageResult& result, bool filled) {
    json.field(filled ? "filled_rows" : "lost_rows", result.damaged_rows(filled))
        .key(filled ? "filled" : "lost")
        .begin_array();
    for (const DamagedRows& range : result.damage)
        if (range.filled == filled)
            json.begin_object()
                .field("first_row", range.first_row)
                .field("last_row", range.first_row + range.rows - 1)
                .field("rows", range.rows)
                .field("first_key", range.first_key.empty() ? std::nullopt : std::optional(range.first_key))
                .field("last_key", range.last_key.empty() ? std::nullopt : std::optional(range.last_key))
                .field("columns", range.columns)
                .field("cause", range.cause.message())
                .end();
    json.end();
}

void print_damaged_rows(const DamagedRows& range) {
    constexpr size_t indent = 2;
    print_line();
    print_line(styled(range.filled ? "Filled with defaults" : "Lost", range.filled ? Style::yellow : Style::red) +
               ": rows " + format_count(range.first_row) + " to " + format_count(range.first_row + range.rows - 1));
    std::vector<std::string> lines;
    if (!range.first_key.empty() || !range.last_key.empty())
        lines.push_back("keys from " + (range.first_key.empty() ? "the first" : range.first_key) + " to " +
                        (range.last_key.empty() ? "the last" : range.last_key));
    lines.push_back("damaged in " + join_first(range.columns));
    lines.push_back(range.cause.file.empty() ? range.cause.cause
                                             : base_name(range.cause.file) + ": " + range.cause.cause);
    for (const std::string& line : lines)
        print_line("  " + wrap(printable(line), indent));
}

} // namespace

void print_salvage_json(const SalvageResult& result) {
    JsonWriter json;
    json.begin_object().key("parts").begin_array();
    if (!result.path.empty())
        json.begin_object()
            .field("name", result.name.to_string())
            .field("path", result.path)
            .field("sources", std::vector{result.source})
            .field("rows", result.rows)
            .end();
    json.end();
    write_damaged_rows(json, result, false);
    write_damaged_rows(json, result, true);
    json.end();
}

void print_salvage_text(const SalvageResult& result) {
    print_line(printable(result.source) + ": saved " + format_count(result.rows) + " of " +
               counted(result.source_rows, "row") +
               (result.path.empty() ? ", so no part was written" : " in " + printable(result.path)));
    for (const DamagedRows& range : result.damage)
        print_damaged_rows(range);
}

} // namespace parts::cli
