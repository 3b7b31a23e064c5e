#include "cli/terminal.h"
#include "cli/writing.h"
#include "formats/base/machine.h"
#include "lib/expr/cast.h"
#include "lib/merge/merge_table.h"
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

/// Unix seconds, or a date or time on the server's clock.
int64_t parse_moment(const Invocation& invocation) {
    const std::string text = invocation.value("--now");
    if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos)
        return static_cast<int64_t>(std::min<uint64_t>(invocation.number("--now").value_or(0), INT64_MAX));
    Column literal(simple_type(TypeId::String));
    literal.push_bytes(text);
    try {
        return cast_column(literal, date_time64_type(0, ""), invocation.bind_options().context).values<int64_t>()[0];
    } catch (const Error& error) {
        throw Error::usage("--now: " + error.cause, "write it as '2026-01-31 12:00:00', or in Unix seconds");
    }
}

MergeOptions merge_options(const Invocation& invocation) {
    MergeOptions options;
    if (const std::string algorithm = invocation.value("--algorithm"); algorithm != "auto")
        options.algorithm = algorithm == "vertical" ? Algorithm::vertical : Algorithm::horizontal;
    options.partitions = invocation.values("--partition");
    options.cleanup = invocation.has("--cleanup");
    options.deduplicate_by = invocation.values("--deduplicate-by");
    options.deduplicate = invocation.has("--deduplicate") || !options.deduplicate_by.empty();
    if (invocation.has("--now") && !invocation.has("--apply-ttl"))
        throw Error::usage("--now has no effect without --apply-ttl");
    if (invocation.has("--apply-ttl"))
        options.apply_ttl_at = invocation.has("--now") ? parse_moment(invocation) : std::time(nullptr);
    return options;
}

uint64_t source_plain_bytes(const MergeResult& result) {
    uint64_t bytes = 0;
    for (const MergedPart& part : result.parts)
        bytes += part.source_plain_bytes;
    return bytes;
}

void print_merge_json(const MergeResult& result, bool dry_run, const Effort& effort) {
    JsonWriter json;
    json.begin_object().key("parts").begin_array();
    for (const MergedPart& part : result.parts) {
        json.begin_object().field("name", part.name.to_string()).field("path", part.path);
        json.field("partition_id", part.name.partition).field("sources", part.sources);
        json.field("algorithm", algorithm_name(part)).field("algorithm_reason", part.reason);
        json.field("part_type", part.compact ? "Compact" : "Wide");
        json.field("rows", part.rows).field("bytes_on_disk", part.bytes_on_disk);
        json.field("source_rows", part.source_rows).field("source_bytes_on_disk", part.source_bytes);
        json.field("seconds", part.seconds).key("projections").begin_array();
        for (const MergedProjection& projection : part.projections)
            json.begin_object().field("name", projection.name).field("action", action_name(projection.action)).end();
        json.end().end();
    }
    json.end().field("skipped_partitions", result.skipped_partitions).field("notices", result.notices);
    json.field("dry_run", dry_run);
    json.field("bytes_per_second", dry_run ? 0.0 : static_cast<double>(source_plain_bytes(result)) / effort.seconds());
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
    print_line(fmt::format("  algorithm    {}: {}", algorithm_name(part), part.reason));
    std::vector<std::string> projections;
    projections.reserve(part.projections.size());
    for (const MergedProjection& projection : part.projections)
        projections.push_back(printable(projection.name) + " " + action_name(projection.action));
    if (!projections.empty())
        print_line("  projections  " + join(projections));
}

void print_merge_text(const MergeResult& result, bool dry_run, const Effort& effort) {
    std::ranges::for_each(result.parts, print_merged_part);
    if (!result.skipped_partitions.empty())
        print_line(counted(result.skipped_partitions.size(), "partition needs", "partitions need") + " no work.");
    if (result.parts.empty())
        print_line("Nothing to merge.");
    else if (dry_run)
        print_line("Dry run: nothing was written.");
    else
        print_line(fmt::format(
            "Took {:.2f} s at {}/s uncompressed, with {} of memory at most.", effort.seconds(),
            format_bytes(static_cast<uint64_t>(static_cast<double>(source_plain_bytes(result)) / effort.seconds())),
            format_bytes(peak_memory_bytes())));
}

int run_merge(const Invocation& invocation) {
    const Effort effort;
    MergeOptions options = merge_options(invocation);
    OpenOptions opening = open_options(invocation);
    opening.bind.context.now = options.apply_ttl_at;
    const TableSnapshot found = open_table(invocation.paths, opening);
    MergeResult result;
    run_writing(invocation, options, [&] { result = merge_table(found, options); });

    std::ranges::for_each(result.notices, print_notice);
    if (invocation.wants_json()) {
        print_merge_json(result, options.dry_run, effort);
        return exit_yes;
    }
    print_merge_text(result, options.dry_run, effort);
    std::vector<std::string> written;
    std::vector<std::string> sources;
    for (const MergedPart& part : result.parts) {
        written.push_back(part.name.to_string());
        sources.insert(sources.end(), part.sources.begin(), part.sources.end());
    }
    print_install_steps(found, options, written, sources);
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
                {"--apply-ttl", "", "Apply the table's TTL rules; otherwise no row expires"},
                {"--now", "TIME", "The time for --apply-ttl: '2026-01-31 12:00:00' or Unix seconds"},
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
