#include "cli/views/check_views.h"
#include "cli/views/json_writer.h"

namespace parts::cli {
namespace {

void write_finding(JsonWriter& json, const Finding& finding, const CommandOptions& options) {
    const auto text_or_null = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
    json.begin_object()
        .field("kind", name_of(finding.kind))
        .field("part", text_or_null(finding.part))
        .field("projection", text_or_null(finding.projection))
        .field("file", text_or_null(finding.file))
        .field("offset", finding.offset)
        .field("cause", finding.cause)
        .field("remedy", text_or_null(finding.remedy))
        .field("commands", command_lines(finding, options))
        .field("parts", finding.parts);
    if (finding.bytes)
        json.field("bytes", finding.bytes);
    if (finding.shared_blocks)
        json.field("min_block_number", finding.shared_blocks->first)
            .field("max_block_number", finding.shared_blocks->second);
    if (finding.rows_at_risk)
        json.field("rows_at_risk", finding.rows_at_risk);
    if (finding.duplicates_rows)
        json.field("duplicates_rows", finding.duplicates_rows);
    if (finding.severity() == Severity::damage)
        json.field("repairable", finding.is_repaired);
    if (finding.severity() == Severity::not_checked)
        json.field("unreadable", finding.is_unreadable);
    json.end();
}

} // namespace

void write_check_reports(const std::vector<TableReport>& reports, const CommandOptions& options, bool is_sound) {
    JsonWriter json;
    json.begin_object().field("ok", is_sound).key("tables").begin_array();
    for (const TableReport& report : reports) {
        json.begin_object()
            .field("name", report.name)
            .field("path", report.directory)
            .field("checked_parts", report.parts)
            .field("broken_parts", report.broken_parts)
            .field("rows", report.rows)
            .field("bytes_on_disk", report.bytes);
        for (const SeverityView& view : severity_views) {
            json.key(view.json_key).begin_array();
            for (const Finding& finding : report.findings)
                if (finding.severity() == view.severity)
                    write_finding(json, finding, options);
            json.end();
        }
        json.end();
    }
    json.end().end();
}

} // namespace parts::cli
