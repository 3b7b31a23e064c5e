#include "cli/options/opening.h"
#include "cli/views/json_writer.h"
#include "cli/views/progress.h"
#include "cli/views/terminal.h"
#include "lib/diff/diff_tables.h"
#include "lib/scan/request.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

/// Up to this many partitions, the text lists those that are the same too.
constexpr size_t most_partitions_listed = 20;

std::string_view name_of(Sameness sameness) {
    constexpr std::string_view names[] = {"same", "different", "unknown"};
    return names[static_cast<size_t>(sameness)];
}

void print_diff_json(const TableDiff& diff) {
    JsonWriter json;
    json.begin_object().field("result", name_of(diff.sameness())).key("partitions").begin_array();
    for (const PartitionDiff& partition : diff.partitions) {
        json.begin_object().field("partition_id", partition.id).field("result", name_of(partition.sameness));
        json.field("rows", std::vector{partition.rows[0], partition.rows[1]}).field("merged", partition.merged);
        json.field("columns", partition.columns);
        json.field("reason", partition.why_unknown ? std::optional(partition.why_unknown->message()) : std::nullopt);
        json.end();
    }
    json.end().field("notices", diff.notices).end();
}

std::string finding_text(const PartitionDiff& partition) {
    const std::string columns = printable(join(partition.columns));
    if (partition.sameness == Sameness::same)
        return styled("same", Style::green);
    if (partition.why_unknown)
        return styled("unknown", Style::yellow) + (columns.empty() ? "" : " in " + columns) + ": " +
               printable(partition.why_unknown->message());
    const std::string where = columns.empty() ? " in how the same values form rows" : " in " + columns;
    return styled("different", Style::red) + (partition.rows[0] == partition.rows[1] ? where : "");
}

void print_diff_text(const TableDiff& diff) {
    const auto count = [&](Sameness sameness) {
        return static_cast<size_t>(std::ranges::count(diff.partitions, sameness, &PartitionDiff::sameness));
    };
    const bool lists_all = diff.partitions.size() <= most_partitions_listed;
    TextTable table("lrrl", {"partition", "first", "second", "rows"});
    const auto rows_text = [](std::optional<uint64_t> rows) { return rows ? format_count(*rows) : "?"; };
    for (const PartitionDiff& partition : diff.partitions)
        if (lists_all || partition.sameness != Sameness::same)
            table.add({printable(partition.id), rows_text(partition.rows[0]), rows_text(partition.rows[1]),
                       finding_text(partition)});
    if (lists_all ? !diff.partitions.empty() : diff.sameness() != Sameness::same)
        table.print();
    if (std::ranges::any_of(diff.partitions, &PartitionDiff::merged))
        print_line("Rows are compared as a merge of each partition would leave them; --as-stored leaves that out.");
    const std::string partitions = counted(diff.partitions.size(), "partition");
    if (diff.sameness() == Sameness::same)
        print_line(fmt::format("The tables hold the same rows, in {}.", partitions));
    else
        print_line(fmt::format("Of {}: {} different, {} unknown, {} same.", partitions,
                               format_count(count(Sameness::different)), format_count(count(Sameness::unknown)),
                               format_count(count(Sameness::same))));
}

int run_diff(const Invocation& invocation) {
    OpenOptions opening = open_options(invocation);
    opening.prefers_metadata = true;
    const TableSnapshot first = open_table({invocation.paths[0]}, opening);
    const TableSnapshot second = open_table({invocation.paths[1]}, opening);
    const DiffOptions options{.columns = parse_column_names(invocation.value("--columns")),
                              .partitions = invocation.values("--partition"),
                              .as_stored = invocation.has("--as-stored")};
    const TableDiff diff = [&] {
        ProgressBar bar;
        return diff_tables({&first, &second}, options,
                           [&](uint64_t done, uint64_t total) { bar.update("diff", done, total); });
    }();
    report_unknowns(first);
    report_unknowns(second);
    for (const std::string& notice : diff.notices)
        print_notice(printable(notice));
    (invocation.wants_json() ? print_diff_json : print_diff_text)(diff);
    if (diff.sameness() != Sameness::unknown)
        return diff.sameness() == Sameness::same ? exit_yes : exit_no;
    flush_output();
    throw Error(*std::ranges::find(diff.partitions, Sameness::unknown, &PartitionDiff::sameness)->why_unknown);
}

} // namespace

Command diff_command() {
    return {
        .name = "diff",
        .summary = "Say whether two tables hold the same rows, and where not",
        .example = "parts diff /var/lib/clickhouse/data/shop/events /backups/monday/data/shop/events",
        .paths = PathCount::two,
        .options = {{"--columns", "NAMES", "Compare only these columns, separated by commas"},
                    {.name = "--partition", .value = "ID", .help = "Compare only this partition", .repeatable = true},
                    {"--as-stored", "", "Do not collapse rows first, as the engine's merges would"}},
        .run = run_diff};
}

} // namespace parts::cli
