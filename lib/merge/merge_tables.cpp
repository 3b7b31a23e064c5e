#include "lib/merge/merge_tables.h"

#include "formats/base/quoting.h"
#include "lib/install/staging.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

/// The table's name, with the dot after its database left as it is.
std::string directory_name(const std::string& table, std::set<std::string>& taken) {
    const size_t dot = table.find('.');
    const std::string plain = dot == std::string::npos || dot == 0 ? escape_for_file_name(table)
                                                                   : escape_for_file_name(table.substr(0, dot)) + '.' +
                                                                         escape_for_file_name(table.substr(dot + 1));
    std::string name = plain;
    for (size_t copy = 2; !taken.insert(name).second; ++copy)
        name = plain + '-' + std::to_string(copy);
    return name;
}

/// Of the partitions that were asked for, those that this table has.
std::vector<std::string> partitions_in(const TableSnapshot& table, std::vector<std::string> wanted) {
    std::erase_if(wanted, [&](const std::string& partition) {
        return std::ranges::none_of(table.parts, [&](const FoundPart& part) {
            return part.selected && part.place.name.partition == partition;
        });
    });
    return wanted;
}

void attempt(TableOutcome& outcome, MergeOptions options, bool dry_run) {
    options.output = outcome.output;
    options.partitions = partitions_in(*outcome.table, options.partitions);
    options.dry_run = dry_run;
    try {
        outcome.result = merge_table(*outcome.table, options);
    } catch (const Error& error) {
        outcome.result = {};
        outcome.failure = error;
    }
}

} // namespace

TableOutcomes merge_tables(std::span<const TableSnapshot> tables, const MergeOptions& options) {
    if (tables.size() == 1)
        return {{tables.data(), options.output, merge_table(tables.front(), options)}};
    for (const std::string& partition : options.partitions)
        if (std::ranges::all_of(tables, [&](const auto& table) { return partitions_in(table, {partition}).empty(); }))
            throw Error::usage("no table has a partition with the id " + quote(partition),
                               "parts inspect lists the ids");

    TableOutcomes outcomes;
    std::set<std::string> taken;
    std::map<std::string, uint64_t> needed;
    for (const TableSnapshot& table : tables) {
        const bool has_parts = std::ranges::any_of(table.parts, &FoundPart::selected);
        if (table.is_dropped || (!has_parts && table.why_unknown(Fact::all_parts) == nullptr) ||
            (!options.partitions.empty() && partitions_in(table, options.partitions).empty()))
            continue;
        TableOutcome& outcome = outcomes.emplace_back(TableOutcome{&table});
        if (!options.output.empty())
            outcome.output = options.output + '/' + directory_name(table.name, taken);
        attempt(outcome, options, true);
        needed.insert(outcome.result.space_needed.begin(), outcome.result.space_needed.end());
    }
    if (options.dry_run)
        return outcomes;
    // In place each table is judged by itself, once its lock is held and what a killed run left there is gone.
    if (options.checks_space && !options.output.empty()) {
        for (const TableOutcome& outcome : outcomes)
            remove_abandoned_stagings(outcome.output, Destination::output);
        require_space(needed);
    }
    uint64_t all_bytes = 0;
    for (const TableOutcome& outcome : outcomes)
        all_bytes += outcome.result.source_plain_bytes();
    uint64_t earlier_bytes = 0;
    MergeOptions in_turn = options;
    if (options.progress)
        in_turn.progress = [&](std::string_view stage, uint64_t done, uint64_t) {
            options.progress(stage, earlier_bytes + done, all_bytes);
        };
    for (TableOutcome& outcome : outcomes) {
        const uint64_t bytes = outcome.result.source_plain_bytes();
        if (!outcome.result.parts.empty())
            attempt(outcome, in_turn, false);
        earlier_bytes += bytes;
    }
    return outcomes;
}

MergeResult sum_of(const TableOutcomes& outcomes, bool names_tables) {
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

std::optional<Error> failure_of_run(const TableOutcomes& outcomes) {
    std::vector<std::string> names;
    ErrorKind gravest = ErrorKind::refused;
    for (const auto& [table, output, result, failure] : outcomes) {
        if (!failure)
            continue;
        names.push_back(table->name);
        if (failure->kind != ErrorKind::usage && failure->kind != ErrorKind::refused)
            gravest = failure->kind;
    }
    if (names.empty())
        return std::nullopt;
    Error error = Error::refused("not merged: " + format_count(names.size()) + " of " +
                                     counted(outcomes.size(), "table") + ": " + join_first(names),
                                 "");
    error.kind = gravest;
    return error;
}

} // namespace parts
