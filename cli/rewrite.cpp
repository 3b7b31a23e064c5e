#include "cli/options/now.h"
#include "cli/options/writing.h"
#include "cli/views/rewrite_views.h"
#include "cli/views/terminal.h"
#include "lib/rewrite/rewrite_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

NamedSql parse_assignment(const std::string& text) {
    const size_t equals = text.find('=', text.starts_with('`') ? text.find('`', 1) : 0);
    const std::vector<std::string> names = parse_column_names(text.substr(0, equals));
    if (equals == std::string::npos || names.size() != 1)
        throw Error::usage(fmt::format("--set '{}' is not of the form NAME=EXPR", text));
    return {names[0].substr(0, names[0].find_last_not_of(' ') + 1), text.substr(equals + 1)};
}

RewriteOptions rewrite_options(const Invocation& invocation) {
    RewriteOptions options;
    options.where = invocation.value("--where");
    options.partitions = invocation.values("--partition");
    std::ranges::transform(invocation.values("--set"), std::back_inserter(options.assignments), parse_assignment);
    options.query_settings = invocation.bind_options().settings;
    return options;
}

int run_rewrite(const Invocation& invocation) {
    const Effort effort;
    RewriteOptions options = rewrite_options(invocation);
    OpenOptions opening = open_options(invocation);
    set_now(invocation, opening.bind.context, opening);
    TableSnapshot source = open_table(invocation.paths, opening);
    if (set_now(invocation, source.context, opening))
        source = open_table(invocation.paths, opening);
    const TableSnapshot target = open_definition(invocation.value("--to"), source, opening);
    options.apply_ttl_at = ttl_time(invocation, {&target, 1});
    RewriteResult result;
    run_writing(invocation, options, [&] { result = rewrite_table(source, target, options); });

    print_unknowns(source);
    for (const std::string& notice : result.notices)
        print_notice(printable(notice));
    if (invocation.wants_json()) {
        print_rewritten_json(result, options.dry_run, effort);
    } else {
        print_rewritten_text(result, options.dry_run, effort);
        if (!result.parts.empty())
            print_next_step(invocation);
    }
    return exit_yes;
}

} // namespace

Command rewrite_command() {
    std::vector<Option> options = with_write_options({
        {.name = "--to", .value = "FILE", .help = "The new table's CREATE statement", .required = true},
        {"--where", "EXPR", "Take only the rows for which this SQL condition holds"},
        {.name = "--partition", .value = "ID", .help = "Take only this partition of the old table", .repeatable = true},
        {.name = "--set", .value = "NAME=EXPR", .help = "Fill a new column from the old ones", .repeatable = true},
        {"--apply-ttl", "", "Apply the new table's TTL rules; otherwise no row expires"},
        {"--now", "TIME", "The time for TTL and rollup: '2026-01-31 12:00:00' or Unix seconds"},
    });
    // The parts are for another table, which holds none of the sources.
    std::erase_if(options, [](const Option& option) { return option.name == "--in-place"; });
    std::ranges::find(options, "--output", &Option::name)->required = true;
    std::ranges::find(options, "--apply-mutations", &Option::name)->help = "First do the old table's pending mutations";
    return {.name = "rewrite",
            .summary = "Write a table's rows under other keys, types or indexes",
            .example = "parts rewrite /var/lib/clickhouse/data/shop/events --to events_by_city.sql --output rewritten",
            .options = std::move(options),
            .run = run_rewrite};
}

} // namespace parts::cli
