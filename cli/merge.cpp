#include "cli/options/now.h"
#include "cli/views/terminal.h"
#include "cli/writing.h"
#include "formats/base/machine.h"
#include "lib/merge/merge_tables.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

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

MergeOptions merge_options(const Invocation& invocation) {
    MergeOptions options;
    if (const std::string algorithm = invocation.value("--algorithm"); algorithm != "auto")
        options.algorithm = algorithm == "vertical" ? Algorithm::vertical : Algorithm::horizontal;
    options.partitions = invocation.values("--partition");
    options.cleanup = invocation.has("--cleanup");
    options.deduplicate_by = invocation.values("--deduplicate-by");
    options.deduplicate = invocation.has("--deduplicate") || !options.deduplicate_by.empty();
    options.max_part_size = invocation.size("--max-part-size");
    options.counts_rows = invocation.has("--dry-run");
    options.trusts_key = invocation.has("--trust-key");
    return options;
}

using Outcomes = std::vector<TableOutcome>;

/// All the tables' results as one.
MergeResult sum_of(const Outcomes& outcomes, bool names_tables) {
    MergeResult sum;
    for (const auto& [table, output, result, failure] : outcomes) {
        const std::string prefix = names_tables ? table->name + ": " : "";
        sum.parts.insert(sum.parts.end(), result.parts.begin(), result.parts.end());
        for (const std::string& partition : result.skipped_partitions)
            sum.skipped_partitions.push_back(prefix + partition);
        for (const std::string& notice : result.notices)
            sum.notices.push_back(prefix + notice);
        sum.space_needed.insert(result.space_needed.begin(), result.space_needed.end());
    }
    return sum;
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

void print_merge_json(const Outcomes& outcomes, const MergeResult& sum, bool dry_run, const Effort& effort) {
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

void print_table_lines(const Outcomes& outcomes) {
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

/// Reports the tables that were not merged, and ends the run with the gravest of their errors.
void report_failures(const Outcomes& outcomes) {
    std::vector<std::string> names;
    ErrorKind gravest = ErrorKind::refused;
    for (const auto& [table, output, result, failure] : outcomes) {
        if (!failure)
            continue;
        names.push_back(table->name);
        print_notice(printable(table->name) + ": " + failure->message() +
                     (failure->remedy.empty() ? "" : "\n  remedy: " + failure->remedy));
        if (failure->kind != ErrorKind::usage && failure->kind != ErrorKind::refused)
            gravest = failure->kind;
    }
    if (names.empty())
        return;
    flush_output();
    Error verdict = Error::refused(fmt::format("not merged: {} of {}: {}", format_count(names.size()),
                                               counted(outcomes.size(), "table"), printable(join_first(names))),
                                   "");
    verdict.kind = gravest;
    throw std::move(verdict);
}

int run_merge(const Invocation& invocation) {
    const Effort effort;
    MergeOptions options = merge_options(invocation);
    OpenOptions opening = open_options(invocation);
    set_now(invocation, opening.bind.context, opening);
    std::vector<TableSnapshot> tables = open_tables(invocation.paths, opening);
    if (set_now(invocation, tables.front().context, opening))
        tables = open_tables(invocation.paths, opening);
    options.apply_ttl_at = ttl_time(invocation, tables);
    Outcomes outcomes;
    run_writing(invocation, options, [&] { outcomes = merge_tables(tables, options); }, ProgressUnit::bytes);

    const MergeResult sum = sum_of(outcomes, tables.size() > 1);
    std::ranges::for_each(sum.notices, print_notice);
    if (invocation.wants_json()) {
        print_merge_json(outcomes, sum, options.dry_run, effort);
    } else {
        if (tables.size() > 1)
            print_table_lines(outcomes);
        else
            std::ranges::for_each(sum.parts, print_merged_part);
        print_merge_verdict(sum, options.dry_run, effort);
        if (!sum.parts.empty() && !options.dry_run)
            print_next_step(invocation);
    }
    report_failures(outcomes);
    return exit_yes;
}

} // namespace

Command merge_command() {
    return {.name = "merge",
            .summary = "Merge the parts of each partition into one part",
            .example = "parts merge /var/lib/clickhouse/data/shop/events --output merged",
            .options = with_write_options({
                {"--algorithm", "NAME", "How to go through the columns", {"auto", "horizontal", "vertical"}},
                {.name = "--partition", .value = "ID", .help = "Merge only this partition", .repeatable = true},
                {"--max-part-size", "SIZE", "Merge only runs of parts whose sizes add up to no more"},
                {"--trust-key", "", "Go ahead although a source repeats a key that its engine would have folded"},
                {"--apply-ttl", "", "Apply the table's TTL rules; otherwise no row expires"},
                {"--now", "TIME", "The time for TTL and rollup: '2026-01-31 12:00:00' or Unix seconds"},
                {"--cleanup", "", "Drop the rows that a ReplacingMergeTree marks as deleted"},
                {"--deduplicate", "", "Keep only the first of identical rows"},
                {.name = "--deduplicate-by",
                 .value = "COLUMN",
                 .help = "Deduplicate by these columns only",
                 .repeatable = true},
            }),
            .run = run_merge};
}

} // namespace parts::cli
