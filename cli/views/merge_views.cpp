#include "cli/views/merge_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "formats/base/machine.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

const char* algorithm_name(const MergedPart& part) {
    return part.vertical ? "vertical" : "horizontal";
}

const char* action_name(ProjectionAction action) {
    if (action == ProjectionAction::merged)
        return "merged";
    return action == ProjectionAction::rebuilt ? "rebuilt" : "dropped";
}

uint64_t bytes_needed(const MergeResult& result) {
    uint64_t bytes = 0;
    for (const auto& [directory, needed] : result.space_needed)
        bytes += needed;
    return bytes;
}

void write_merged_part(JsonWriter& json, const std::string& table, const MergedPart& part) {
    json.begin_object().field("table", table).field("name", part.name.to_string()).field("path", part.path);
    json.field("partition_id", part.name.partition).field("sources", part.sources);
    json.field("algorithm", algorithm_name(part)).field("algorithm_reason", part.reason);
    json.field("part_type", part.compact ? "Compact" : "Wide");
    json.field("rows", part.rows).field("bytes_on_disk", part.bytes_on_disk);
    json.field("source_rows", part.source_rows).field("source_bytes_on_disk", part.source_bytes);
    if (part.expected && !part.rows)
        json.field("expected_rows", part.expected->rows).field("expected_bytes_on_disk", part.expected->bytes);
    json.field("seconds", part.seconds).key("projections").begin_array();
    for (const MergedProjection& projection : part.projections)
        json.begin_object().field("name", projection.name).field("action", action_name(projection.action)).end();
    json.end().end();
}

} // namespace

void print_merge_json(const TableOutcomes& outcomes, const MergeResult& sum, bool dry_run, const Effort& effort) {
    JsonWriter json;
    json.begin_object().key("parts").begin_array();
    for (const TableOutcome& outcome : outcomes)
        for (const MergedPart& part : outcome.result.parts)
            write_merged_part(json, outcome.table->name, part);
    json.end().key("failed_tables").begin_array();
    for (const auto& [table, output, result, failure] : outcomes)
        if (failure)
            json.begin_object()
                .field("table", table->name)
                .field("cause", failure->message())
                .field("remedy", failure->remedy)
                .end();
    json.end().field("skipped_partitions", sum.skipped_partitions).field("notices", sum.notices);
    if (dry_run)
        json.field("rows_removed", sum.expected_removal().rows).field("bytes_removed", sum.expected_removal().bytes);
    json.field("dry_run", dry_run).field("bytes_needed", bytes_needed(sum));
    json.field("bytes_per_second", dry_run ? 0.0 : static_cast<double>(sum.source_plain_bytes()) / effort.seconds());
    effort.add_to(json);
    json.end();
}

void print_merged_part(const MergedPart& part) {
    const std::string from = fmt::format("from {} ({}, {})", counted(part.sources.size(), "part"),
                                         counted(part.source_rows, "row"), format_bytes(part.source_bytes));
    print_line(styled(printable(part.name.to_string()), Style::bold) + "  " + from);
    if (part.rows && part.bytes_on_disk)
        print_line(fmt::format("  wrote        {}, {}, {}", counted(*part.rows, "row"),
                               format_bytes(*part.bytes_on_disk), part.compact ? "compact" : "wide"));
    else if (part.expected && part.expected->rows != part.source_rows)
        print_line(fmt::format("  would leave  {}, about {}", counted(part.expected->rows, "row"),
                               format_bytes(part.expected->bytes)));
    print_line(fmt::format("  algorithm    {}: {}", algorithm_name(part), part.reason));
    std::vector<std::string> projections;
    projections.reserve(part.projections.size());
    for (const MergedProjection& projection : part.projections)
        projections.push_back(printable(projection.name) + " " + action_name(projection.action));
    if (!projections.empty())
        print_line("  projections  " + join(projections));
}

void print_table_lines(const TableOutcomes& outcomes) {
    TextTable lines("lrrrl", {"table", "sources", "new parts", "read", ""});
    for (const auto& [table, output, result, failure] : outcomes) {
        uint64_t sources = 0;
        uint64_t bytes = 0;
        for (const MergedPart& part : result.parts) {
            sources += part.sources.size();
            bytes += part.source_bytes;
        }
        if (failure)
            lines.add({printable(table->name), "", "", "", styled("not merged", Style::red)});
        else if (sources != 0)
            lines.add({printable(table->name), format_count(sources), format_count(result.parts.size()),
                       format_bytes(bytes)});
    }
    lines.print();
}

void print_merge_verdict(const MergeResult& sum, bool dry_run, const Effort& effort) {
    if (!sum.skipped_partitions.empty())
        print_line(counted(sum.skipped_partitions.size(), "partition needs", "partitions need") + " no work.");
    if (const ResultSize removed = sum.expected_removal(); dry_run && removed.rows != 0)
        print_line(counted(removed.rows, "row") + " and about " + format_bytes(removed.bytes) + " would go.");
    if (sum.parts.empty())
        print_line("Nothing to merge.");
    else if (dry_run)
        print_line("Dry run: nothing was written. The new parts need up to " + format_bytes(bytes_needed(sum)) + ".");
    else
        print_line(fmt::format(
            "Took {:.2f} s at {}/s uncompressed, with {} of memory at most.", effort.seconds(),
            format_bytes(static_cast<uint64_t>(static_cast<double>(sum.source_plain_bytes()) / effort.seconds())),
            format_bytes(peak_memory_bytes())));
}

void print_merge_failures(const TableOutcomes& outcomes) {
    for (const auto& [table, output, result, failure] : outcomes)
        if (failure)
            print_notice(printable(table->name) + ": " + failure->message() +
                         (failure->remedy.empty() ? "" : "\n  remedy: " + failure->remedy));
}

} // namespace parts::cli
