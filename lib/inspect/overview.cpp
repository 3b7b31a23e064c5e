#include "lib/inspect/overview.h"

#include "formats/base/workers.h"
#include "lib/expr/value_text.h"
#include "lib/table/coverage.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

template <class Action>
void keep_first_fault(SeenPart& seen, Action action) {
    try {
        action();
    } catch (const Error& error) {
        if (!seen.fault)
            seen.fault = error;
    }
}

SeenPart see_part(const PartPlace& place, uint64_t index_granularity, const Part* parent = nullptr) {
    LenientPart loaded = load_part_leniently(place, index_granularity);
    SeenPart seen{.part = std::move(loaded.part), .has_shape = loaded.readable};
    seen.part.drop_cache();
    seen.bytes = seen.part.bytes_on_disk();
    // An unsupported type does no harm to a reader of metadata.
    for (const Error& fault : loaded.faults)
        if (!seen.fault && (fault.kind == ErrorKind::damaged || !loaded.readable))
            seen.fault = fault;
    keep_first_fault(seen, [&] {
        if (const std::vector<Error> faults = seen.part.size_faults(); !faults.empty())
            throw Error(faults.front());
        if (parent != nullptr)
            parent->verify_projection_entry(seen.part);
    });
    if (parent == nullptr)
        for (const std::string& name : seen.part.projection_names())
            seen.projections.push_back(see_part(seen.part.projection_place(name), index_granularity, &seen.part));
    return seen;
}

std::string partition_text(const Part& part, const TableDefinition* table) try {
    if (table == nullptr || table->partition_key.empty() || part.name.is_patch())
        return part.name.partition;
    const std::vector<Column> key = part.read_partition(table->partition_key.types());
    if (key.size() == 1)
        return format_value(key.front(), 0, TextStyle::plain, table->context);
    std::vector<std::string> values;
    values.reserve(key.size());
    for (const Column& element : key)
        values.push_back(format_value(element, 0, TextStyle::quoted, table->context));
    return '(' + join(values, ",") + ')';
} catch (const Error& error) {
    if (error.kind == ErrorKind::usage) // A time zone that does not exist.
        throw;
    return part.name.partition;
}

void name_partitions(TableOverview& overview) {
    std::map<std::string, std::string> known;
    for (const ListedPart& listed : overview.parts)
        if (!listed.seen.fault && !known.contains(listed.found.place.name.partition))
            known[listed.found.place.name.partition] =
                partition_text(listed.seen.part, overview.table.definition_of_places());
    for (ListedPart& listed : overview.parts) {
        const std::string& id = listed.found.place.name.partition;
        listed.partition = known.try_emplace(id, id).first->second;
    }
}

void measure_projections(TableOverview& overview) {
    const TableDefinition* table = overview.table.definition_of_places();
    std::set<std::string> others;
    for (const ListedPart& listed : overview.parts)
        if (listed.active)
            for (const SeenPart& projection : listed.seen.projections)
                others.insert(projection.part.projection);
    if (table != nullptr) {
        for (const ProjectionDefinition& projection : table->projections) {
            overview.projections.push_back({projection.name, true});
            others.erase(projection.name);
        }
    }
    for (const std::string& name : others)
        overview.projections.push_back({name, table != nullptr ? std::optional(false) : std::nullopt});
    for (ProjectionCoverage& coverage : overview.projections) {
        for (const ListedPart& listed : overview.parts) {
            if (!listed.needs_projections())
                continue;
            const SeenPart* projection = listed.seen.find_projection(coverage.name);
            if (projection != nullptr && !projection->fault)
                coverage.materialized.add(*projection);
            else if (projection == nullptr || projection->is_broken())
                (projection == nullptr ? coverage.missing_from : coverage.broken_in).push_back(listed.found.entry);
        }
    }
}

void list_intersections(TableOverview& overview) {
    constexpr size_t most_intersections = 1000;
    std::vector<PartName> names;
    std::vector<const std::string*> entries;
    for (const ListedPart& listed : overview.parts) {
        if (listed.found.state == PartState::active && listed.found.has_name && !listed.found.place.name.is_patch()) {
            names.push_back(listed.found.place.name);
            entries.push_back(&listed.found.entry);
        }
    }
    for (const Intersection& pair : find_intersections(names, most_intersections))
        overview.intersections.emplace_back(*entries[pair.first], *entries[pair.second]);
}

bool has_been_removed(const ListedPart& listed) {
    const PartPlace& place = listed.found.place;
    return listed.seen.is_broken() && !place.storage.traits().is_backup &&
           !place.directory.ends_with(projection_suffix) && !place.storage.is_directory(place.directory);
}

} // namespace

const SeenPart* SeenPart::find_projection(std::string_view name) const {
    const auto found =
        std::ranges::partition_point(projections, [name](const SeenPart& seen) { return seen.part.projection < name; });
    return found != projections.end() && found->part.projection == name ? &*found : nullptr;
}

void PartTotals::add(const SeenPart& seen) {
    ++parts;
    rows += seen.part.rows;
    marks += seen.part.mark_count();
    bytes += seen.bytes;
}

PartTotals TableOverview::active_totals() const {
    PartTotals totals;
    for (const ListedPart& listed : parts)
        if (listed.active && !listed.found.place.name.is_patch())
            totals.add(listed.seen);
    return totals;
}

uint64_t TableOverview::count_faults(ErrorKind kind) const {
    return std::ranges::count_if(parts, [&](const ListedPart& listed) {
        return listed.active && listed.seen.fault && listed.seen.fault->kind == kind;
    });
}

std::vector<std::string> TableOverview::parts_lacking(std::string_view projection) const {
    std::vector<std::string> lacking;
    for (const ListedPart& listed : parts) {
        const SeenPart* seen = listed.seen.find_projection(projection);
        if (listed.needs_projections() && (seen == nullptr || seen->fault))
            lacking.push_back(listed.found.entry);
    }
    return lacking;
}

TableOverview survey_table(TableSnapshot table) {
    TableOverview overview;
    const TableChanges changes(table);
    overview.mutations = pending_mutations(table, changes);
    overview.patches = patch_parts(table, changes);
    std::vector<FoundPart> found = std::exchange(table.parts, {});
    std::erase_if(found, [&](const FoundPart& part) { return !table.is_whole && !part.selected; });
    overview.table = std::move(table);
    overview.parts.resize(found.size());
    const uint64_t index_granularity = granularity_if_known(overview.table.definition_of_places());
    parallel_for(found.size(), [&](size_t i) {
        ListedPart& listed = overview.parts[i];
        listed.seen = see_part(found[i].place, index_granularity);
        listed.active = found[i].selected || found[i].state == PartState::active;
        listed.found = std::move(found[i]);
    });
    std::erase_if(overview.parts, has_been_removed);
    name_partitions(overview);
    measure_projections(overview);
    if (overview.table.is_whole && !overview.table.is_detached)
        list_intersections(overview);
    return overview;
}

} // namespace parts
