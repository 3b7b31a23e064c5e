#include "cli/views/diff_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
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

} // namespace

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

} // namespace parts::cli
