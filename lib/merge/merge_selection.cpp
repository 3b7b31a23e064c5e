#include "lib/merge/merge_selection.h"

#include "formats/base/quoting.h"
#include "lib/rows/merge/graphite_rollup.h"
#include "lib/scan/table_scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace parts {
namespace {

void require_disjoint(const std::vector<PartPlace>& places) {
    for (size_t i = 1; i < places.size(); ++i) {
        const PartName& before = places[i - 1].name;
        const PartName& name = places[i].name;
        if (before.partition == name.partition && name.min_block <= before.max_block)
            throw Error::refused(
                fmt::format("parts {} and {} intersect: both hold block {}, so a merge would repeat rows",
                            before.to_string(), name.to_string(), name.min_block),
                "name only one of them; parts check suggests which to keep");
    }
}

void require_no_gap(const FoundTable& found, const std::vector<PartPlace>& places) {
    std::map<std::string, std::span<const PartPlace>> partitions;
    for (const PartPlace& place : places) {
        std::span<const PartPlace>& own = partitions[place.name.partition];
        own = {own.empty() ? &place : own.data(), own.size() + 1};
    }
    for (const FoundPart& part : found.parts) {
        const PartName& name = part.place.name;
        const auto partition = partitions.find(name.partition);
        if (part.selected || part.state != PartState::active || partition == partitions.end())
            continue;
        const std::span<const PartPlace> sources = partition->second;
        if (name.max_block < sources.front().name.min_block || name.min_block > sources.back().name.max_block ||
            std::ranges::any_of(sources, [&](const PartPlace& source) { return name.covers(source.name); }))
            continue;
        throw Error::refused(
            fmt::format("the active part {} lies between the sources, and their merge would hide it", part.entry),
            "add it to the sources, or merge the parts on each side of it separately");
    }
}

} // namespace

void require_mergeable_engine(const TableSnapshot& found, const MergeOptions& options) {
    const TableDefinition& table = found.require_definition();
    // Of the server's defaults, this one alone changes rows and leaves no trace in the sources.
    const auto is_tuple = [](const ColumnDefinition& column) { return column.type->id == TypeId::Tuple; };
    if (found.config_fault && RowRule{.engine = table.engine.kind}.combines_rows() &&
        !table.settings.is_stated("allow_tuple_element_aggregation") && std::ranges::any_of(table.columns, is_tuple))
        throw Error(*found.config_fault);
    if (table.engine.kind == Engine::graphite) {
        static_cast<void>(GraphitePatterns(graphite_rules(table)));
        if (options.deduplicate)
            throw Error::refused("a GraphiteMergeTree cannot be deduplicated",
                                 "leave out --deduplicate; the rollup keeps one row for each point");
    }
    if (options.cleanup && table.engine.is_deleted.empty())
        throw Error::usage("--cleanup needs a ReplacingMergeTree with an is_deleted column");
    for (const std::string& name : options.deduplicate_by)
        if (table.find_column(name) == nullptr)
            throw Error::usage("--deduplicate-by names " + quote_name_if_needed(name) +
                               ", which the table does not store");
    for (const KeyDefinition* key : {&table.sorting_key, &table.partition_key})
        for (const NameAndType& column : key->columns)
            if (!options.deduplicate_by.empty() && std::ranges::count(options.deduplicate_by, column.name) == 0)
                throw Error::usage("--deduplicate-by must include " + quote_name_if_needed(column.name) +
                                   ", which the sorting or partition key reads");
}

std::vector<PartPlace> select_sources(const FoundTable& found, const std::vector<std::string>& partitions) {
    std::vector<PartPlace> places = places_in_partitions(found, partitions);
    for (const PartPlace& place : places)
        if (place.name.is_patch())
            throw Error::refused("patch parts cannot be merged", "run ALTER TABLE ... APPLY PATCHES on a server")
                .in(place.directory);
    require_disjoint(places);
    require_no_gap(found, places);
    return places;
}

} // namespace parts
