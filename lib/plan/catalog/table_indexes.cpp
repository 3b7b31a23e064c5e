#include "lib/plan/catalog/table_indexes.h"

#include "lib/index/part_keys.h"
#include "lib/scan/definition_fit.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<Part> parts_with_rows(const TableSnapshot& found) {
    found.require(Fact::definition);
    require_fitting_definition(found, {.keys = true});
    std::vector<Part> loaded = found.load(found.selected_places());
    std::erase_if(loaded, [](const Part& part) { return part.rows == 0; });
    return loaded;
}

SparseIndex load_index_as_server(const Part& part, const TableDefinition& table) {
    return load_sparse_index(part, table, unique_prefix_ratio(table));
}

std::vector<std::string> moved_columns(const Part& part) {
    std::vector<std::string> names;
    if (!part.pending)
        return names;
    for (const NameAndType& column : *part.columns)
        if (stored_position(part, column.name) != part.columns->find(column.name))
            names.push_back(column.name);
    for (const auto& [name, position] : part.pending->stored)
        if (part.columns->find(name) != position)
            names.push_back(name);
    return names;
}

ProjectionPart load_projection_part(const Part& parent, const ProjectionDefinition& projection) {
    if (parent.checksums.find(projection.name + std::string(projection_suffix)) == nullptr)
        return {};
    const auto part = parent.load_projection_if_whole(projection.name, projection.table->settings.index_granularity);
    if (!part)
        return {ProjectionPart::State::broken};
    const TableDefinitionPtr table = projection.obstacle
                                         ? projection_table(projection, {part->columns->begin(), part->columns->end()})
                                         : projection.table;
    return {ProjectionPart::State::whole,
            load_index_as_server(*part, *table),
            part->columns,
            part->bytes_on_disk(),
            parent.columns,
            moved_columns(parent)};
}

} // namespace

double unique_prefix_ratio(const TableDefinition& table) {
    // The setting is a 32-bit float, so 9 of 10 reaches 0.9.
    return static_cast<float>(table.settings.primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns);
}

const std::vector<ExprPtr>& projection_key(const ProjectionDefinition& definition) {
    return definition.is_aggregate ? definition.values : definition.table->primary_key.expressions;
}

TableIndexes::TableIndexes(std::string table_name, TableDefinitionPtr table)
    : name(std::move(table_name)), definition(std::move(table)) {
    for (const ProjectionDefinition& projection : definition->projections)
        projections.push_back(std::make_shared<const ProjectionIndexes>(ProjectionIndexes{projection}));
}

void TableIndexes::require_rows(const std::string& purpose) const {
    if (has_data && !has_rows)
        throw Error::refused(purpose + " needs the rows of " + name + ", and a snapshot holds none",
                             "give the table's directory or a backup");
}

TableIndexes::TableIndexes(const TableSnapshot& found)
    : name(found.name), definition(found.definition), has_data(true), has_rows(true),
      snapshot(std::make_shared<const TableSnapshot>(found)),
      loaded_(std::make_shared<const std::vector<Part>>(parts_with_rows(found))) {
    parts = *loaded_;
    const auto per_part = [this](auto load) {
        return [load, loaded = loaded_, table = definition](size_t part) { return load((*loaded)[part], *table); };
    };
    primary = {parts.size(), per_part(load_index_as_server)};
    partition = {parts.size(), per_part(load_partition_point)};
    min_max = {parts.size(), per_part(load_min_max_box)};
    statistics = {parts.size(), per_part(load_statistics_bounds)};
    for (const Fact fact : {Fact::all_parts, Fact::pending_changes})
        if (const Error* why = found.why_unknown(fact))
            inexact.push_back(why->cause);
    has_deleted_rows = std::ranges::any_of(
        parts, [](const Part& part) { return part.columns->find(std::string(row_exists_column)).has_value(); });
    has_patch_parts = std::ranges::any_of(found.parts, [](const FoundPart& part) {
        return part.state == PartState::active && part.has_name && part.place.name.is_patch();
    });
    for (const ProjectionDefinition& projection : definition->projections) {
        const auto load = per_part(
            [&projection](const Part& part, const TableDefinition&) { return load_projection_part(part, projection); });
        projections.push_back(
            std::make_shared<const ProjectionIndexes>(ProjectionIndexes{projection, false, {parts.size(), load}}));
    }
}

} // namespace parts
