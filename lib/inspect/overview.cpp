#include "lib/inspect/overview.h"

#include "formats/base/try_or.h"
#include "formats/base/workers.h"
#include "lib/expr/value_text.h"
#include "lib/inspect/row_counts.h"
#include "lib/rows/old_codecs.h"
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
            overview.projections.push_back(
                {.name = projection.name, .declared = true, .has_where = projection.where != nullptr});
            others.erase(projection.name);
        }
    }
    for (const std::string& name : others)
        overview.projections.push_back({name, table != nullptr ? std::optional(false) : std::nullopt});
    for (ProjectionCoverage& coverage : overview.projections) {
        for (const ListedPart& listed : overview.parts) {
            if (!listed.holds_rows())
                continue;
            const SeenPart* projection = listed.seen.find_projection(coverage.name);
            if (projection != nullptr && !projection->fault)
                coverage.materialized.add(*projection);
            else if (projection == nullptr || projection->is_broken())
                (projection == nullptr ? coverage.missing_from : coverage.broken_in).push_back(listed.found.entry);
        }
    }
}

/// With its marks, and with the dictionary and postings of a text index.
std::optional<uint64_t> skip_index_bytes(const Part& part, const SkipIndexDefinition& index) {
    const std::optional<std::string> data = part.find_skip_index(index.name);
    if (!data)
        return std::nullopt;
    const auto size_of = [&](const std::string& file) -> uint64_t {
        if (const FileChecksum* listed = part.checksums.find(file))
            return listed->size;
        const FileRange packed = part.has_file(file) ? part.open(file) : FileRange();
        return packed.end - packed.begin;
    };
    const std::string stem = data->substr(0, data->rfind('.'));
    uint64_t bytes = size_of(*data) + size_of(stem + part.mark_format.extension());
    if (index.type == "text")
        for (const char* stream : {".dct", ".pst", ".pos"})
            bytes += size_of(stem + stream + ".idx") + size_of(stem + stream + part.mark_format.extension());
    return bytes;
}

void measure_indexes_and_codecs(TableOverview& overview) {
    const TableDefinition* table = overview.table.definition_of_places();
    if (table == nullptr)
        return;
    for (const SkipIndexDefinition& index : table->indexes)
        if (!index.implicit)
            overview.indexes.push_back({&index});
    const bool is_in_archive = overview.is_in_archive();
    parallel_for(overview.parts.size(), [&](size_t i) {
        ListedPart& listed = overview.parts[i];
        const Part& part = listed.seen.part;
        if (!listed.holds_rows() || listed.seen.fault)
            return;
        const auto index_bytes = [&] {
            std::vector<std::optional<uint64_t>> bytes;
            bytes.reserve(overview.indexes.size());
            for (const IndexCoverage& index : overview.indexes)
                bytes.push_back(skip_index_bytes(part, *index.definition));
            return bytes;
        };
        if (!is_in_archive || part.checksums.find("skp_idx.packed") == nullptr)
            listed.index_bytes = try_or(index_bytes, listed.index_bytes);
        // In a bucket, each block header would be a request.
        if (!is_in_archive && !part.storage.traits().is_in_bucket)
            listed.old_codec_columns = try_or([&] { return columns_in_old_codec(part, *table, CodecSearch::declared); },
                                              listed.old_codec_columns);
    });
    for (const ListedPart& listed : overview.parts) {
        for (size_t i = 0; i < listed.index_bytes.size(); ++i) {
            IndexCoverage& index = overview.indexes[i];
            if (!listed.index_bytes[i])
                index.missing_from.push_back(listed.found.entry);
            index.parts += listed.index_bytes[i] ? 1 : 0;
            index.bytes += listed.index_bytes[i].value_or(0);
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

std::vector<PartitionOverview> TableOverview::active_partitions() const {
    std::vector<PartitionOverview> partitions;
    for (const ListedPart& listed : parts) {
        const PartName& name = listed.found.place.name;
        if (!listed.active || (name.is_patch() && !listed.found.selected))
            continue;
        if (partitions.empty() || partitions.back().id != name.partition)
            partitions.push_back({name.partition});
        partitions.back().parts.push_back(&listed);
        partitions.back().totals.add(listed.seen);
    }
    return partitions;
}

uint64_t TableOverview::primary_index_bytes() const {
    uint64_t bytes = 0;
    for (const ListedPart& listed : parts)
        if (const Part& part = listed.seen.part; listed.holds_rows() && part.has_primary_index())
            bytes += part.checksums.find(part.primary_index_file())->size;
    return bytes;
}

bool TableOverview::is_in_archive() const {
    return !parts.empty() && parts.front().found.place.storage.traits().is_backup && !is_directory(table.directory);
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
        if (listed.holds_rows() && (seen == nullptr || seen->fault))
            lacking.push_back(listed.found.entry);
    }
    return lacking;
}

TableOverview table_overview(TableSnapshot table, int64_t now) {
    TableOverview overview{.table = std::move(table), .now = now};
    const TableChanges changes(overview.table);
    overview.mutations = pending_mutations(overview.table, changes);
    overview.patches = patch_parts(overview.table, changes);
    std::vector<FoundPart> found = overview.table.parts;
    std::erase_if(found, [&](const FoundPart& part) { return !overview.table.is_whole && !part.selected; });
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
    measure_indexes_and_codecs(overview);
    count_removable_rows(overview, changes);
    if (overview.table.is_whole && !overview.table.is_detached)
        list_intersections(overview);
    return overview;
}

} // namespace parts
