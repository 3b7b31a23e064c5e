#include "cli/views/storage_advice.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

void print_comment_lines(const std::string& text) {
    constexpr std::string_view marker = "-- ";
    const std::string lines = wrap(printable(text), 0, terminal_width() - marker.size()) + '\n';
    for (size_t begin = 0, end = 0; (end = lines.find('\n', begin)) != std::string::npos; begin = end + 1)
        print_line(styled(std::string(marker) + lines.substr(begin, end - begin), Style::dim));
}

std::string seconds_text(double seconds) {
    if (seconds >= 1)
        return fmt::format("{:.1f} s", seconds);
    return seconds < 0.001 ? fmt::format("{:.0f} µs", seconds * 1e6) : fmt::format("{:.1f} ms", seconds * 1e3);
}

} // namespace

void print_storage_advice(const StorageAdvice& advice) {
    const uint64_t saved = advice.bytes_saved();
    if (advice.columns.empty())
        print_comment_lines("No codec or type that was tried makes a column of " + advice.table + " a tenth smaller.");
    else
        print_comment_lines(fmt::format("The columns of {} take {}. These changes leave about {}, which is {} less.",
                                        advice.table, format_bytes(advice.bytes), format_bytes(advice.bytes - saved),
                                        format_percent(saved, advice.bytes)));
    for (const ColumnAdvice& column : advice.columns) {
        print_line();
        print_comment_lines(fmt::format("{}: saves {} of {}; decodes in {}, now {}.", column.name,
                                        format_bytes(column.bytes_saved()), format_bytes(column.bytes),
                                        seconds_text(column.predicted_decoding_seconds),
                                        seconds_text(column.decoding_seconds)));
        if (!column.room.empty())
            print_comment_lines(column.room);
        print_line(printable(column.statement) + ';');
    }
    if (!advice.columns.empty()) {
        print_line();
        print_comment_lines("A new type rewrites its column at once. A new codec reaches old parts when they are "
                            "merged, by parts merge or by " +
                            advice.rewrite_statement + '.');
    }
    for (const std::string& note : advice.notes)
        print_comment_lines(note);
}

void print_storage_advice_json(const StorageAdvice& advice) {
    JsonWriter json;
    json.begin_object().field("table", advice.table).field("data_compressed_bytes", advice.bytes);
    json.field("bytes_saved", advice.bytes_saved()).key("columns").begin_array();
    std::vector<std::string> statements;
    for (const ColumnAdvice& column : advice.columns) {
        const bool is_retyped = !column.new_type.empty();
        json.begin_object()
            .field("name", column.name)
            .field("type", column.type)
            .field("new_type", is_retyped ? std::optional(column.new_type) : std::nullopt)
            .field("room", is_retyped ? std::optional(column.room) : std::nullopt)
            .field("codec", column.codec)
            .field("statement", column.statement)
            .field("data_compressed_bytes", column.bytes)
            .field("predicted_bytes", column.predicted_bytes)
            .field("bytes_saved", column.bytes_saved())
            .field("decoding_seconds", column.decoding_seconds)
            .field("predicted_decoding_seconds", column.predicted_decoding_seconds)
            .end();
        statements.push_back(column.statement);
    }
    json.end().field("statements", statements).field("rewrite_statement", advice.rewrite_statement);
    json.field("notes", advice.notes).end();
}

} // namespace parts::cli
