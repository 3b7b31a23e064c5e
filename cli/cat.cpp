#include "cli/options/opening.h"
#include "cli/views/terminal.h"
#include "lib/export/print_rows.h"
#include "lib/table/completeness.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts::cli {
namespace {

std::vector<std::string> row_format_names() {
    std::vector<std::string> names;
    for (const OutputFormat& format : output_formats())
        names.emplace_back(format.name);
    return names;
}

int run_cat(const Invocation& invocation) {
    const TableSnapshot table = open_table(invocation.paths, open_options(invocation));
    ScanRequest request{.columns = parse_column_names(invocation.value("--columns")),
                        .where = invocation.value("--where"),
                        .partitions = invocation.values("--partition"),
                        .projection = invocation.value("--projection"),
                        .final = invocation.has("--final")};
    request.apply(invocation.bind_options().settings);
    const PrintOptions options{
        .format = *std::ranges::find(output_formats(), invocation.value("--format"), &OutputFormat::name),
        .limit = invocation.number("--limit"),
        .context = table.context};
    report_unknowns(table);
    if (const std::vector<std::string> others = parts_beside_table(table); !others.empty())
        print_notice(
            printable("not in the table " + table.name + ", and printed only if given as a path: " + join(others)));
    TableScan rows(table, std::move(request));
    print_rows(rows, options, print);
    return exit_yes;
}

} // namespace

Command cat_command() {
    return {.name = "cat",
            .summary = "Print rows in stored order, as ClickHouse would",
            .example = "parts cat /var/lib/clickhouse/data/shop/events --columns ts,city --limit 10",
            .formats = row_format_names(),
            .options = {{"--columns", "NAMES", "Print only these columns, separated by commas"},
                        {"--where", "EXPR", "Print only the rows for which this SQL condition holds"},
                        {.name = "--partition", .value = "ID", .help = "Read only this partition", .repeatable = true},
                        {"--projection", "NAME", "Print this projection's rows instead"},
                        {"--final", "", "Print the rows that SELECT ... FINAL gives: replaced, collapsed or summed"},
                        {"--limit", "N", "Stop after N rows"}},
            .run = run_cat};
}

} // namespace parts::cli
