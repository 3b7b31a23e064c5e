#include "cli/options/now.h"
#include "cli/options/writing.h"
#include "cli/views/merge_views.h"
#include "cli/views/terminal.h"
#include "lib/merge/merge_tables.h"

#include <algorithm>

namespace parts::cli {
namespace {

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

int run_merge(const Invocation& invocation) {
    const Effort effort;
    MergeOptions options = merge_options(invocation);
    OpenOptions opening = open_options(invocation);
    set_now(invocation, opening.bind.context, opening);
    std::vector<TableSnapshot> tables = open_tables(invocation.paths, opening);
    if (set_now(invocation, tables.front().context, opening))
        tables = open_tables(invocation.paths, opening);
    options.apply_ttl_at = ttl_time(invocation, tables);
    TableOutcomes outcomes;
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
    print_merge_failures(outcomes);
    if (std::optional<Error> failure = failure_of_run(outcomes)) {
        flush_output();
        failure->cause = printable(failure->cause);
        throw std::move(*failure);
    }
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
