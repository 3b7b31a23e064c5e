#include "cli/opening.h"
#include "cli/terminal.h"
#include "lib/export/print_rows.h"

#include <algorithm>

namespace parts::cli {
namespace {

/// In the order of RowFormat.
std::vector<std::string> row_format_names() {
    return {"tsv", "csv", "jsonl", "native"};
}

int run_cat(const Invocation& invocation) {
    const std::vector<std::string> formats = row_format_names();
    const TableSnapshot table = open_table(invocation.paths, open_options(invocation));
    const PrintOptions options{
        .columns = parse_column_names(invocation.value("--columns")),
        .projection = invocation.value("--projection"),
        .limit = invocation.number("--limit"),
        .format = static_cast<RowFormat>(std::ranges::find(formats, invocation.value("--format")) - formats.begin()),
        .context = table.context};
    report_unknowns(table);
    print_rows(table, options, print);
    return exit_yes;
}

} // namespace

Command cat_command() {
    return {.name = "cat",
            .summary = "Print rows in stored order, as ClickHouse would",
            .example = "parts cat /var/lib/clickhouse/data/shop/events --columns ts,city --limit 10",
            .formats = row_format_names(),
            .options = {{"--columns", "NAMES", "Print only these columns, separated by commas"},
                        {"--projection", "NAME", "Print this projection's rows instead"},
                        {"--limit", "N", "Stop after N rows"}},
            .run = run_cat};
}

} // namespace parts::cli
