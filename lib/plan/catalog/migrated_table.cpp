#include "lib/plan/catalog/migrated_table.h"

#include <algorithm>
#include <utility>

namespace parts {
namespace {

bool are_same(const std::vector<ExprPtr>& a, const std::vector<ExprPtr>& b) {
    const auto name_and_type = [](const ExprPtr& expr) {
        return expr ? expr->name + ' ' + (expr->type ? expr->type->name : "") : "";
    };
    return std::ranges::equal(a, b, {}, name_and_type, name_and_type);
}

bool are_same(const KeyDefinition& a, const KeyDefinition& b) {
    const auto descends = [](const KeyDefinition& key) { return std::ranges::count(key.descending, true) != 0; };
    return are_same(a.expressions, b.expressions) && (a.descending == b.descending || (!descends(a) && !descends(b)));
}

/// A server writes the arguments and the granularity of a text index in its own way.
bool is_built(const SkipIndexDefinition& index, const TableDefinition& stored) {
    const auto argument_text = [](const AstPtr& argument) {
        std::string text = canonical_text(*argument);
        std::erase(text, '\'');
        return text;
    };
    const auto same = std::ranges::find(stored.indexes, index.name, &SkipIndexDefinition::name);
    return same != stored.indexes.end() && same->type == index.type && are_same(same->key, index.key) &&
           (same->granularity == index.granularity || index.type == "text") &&
           std::ranges::equal(same->arguments, index.arguments, {}, argument_text, argument_text);
}

/// `SELECT *` takes in a column that the table gets later, and stays the same projection.
bool is_built(const ProjectionDefinition& projection, const TableDefinition& stored) {
    const ProjectionDefinition* same = stored.find_projection(projection.name);
    if (same == nullptr || same->is_aggregate != projection.is_aggregate ||
        !are_same({same->where}, {projection.where}) || !are_same(projection_key(*same), projection_key(projection)) ||
        same->table->settings.index_granularity != projection.table->settings.index_granularity)
        return false;
    return std::ranges::all_of(projection.table->columns, [&](const ColumnDefinition& column) {
        const bool is_new_column = !projection.is_aggregate && stored.find_column(column.name) == nullptr &&
                                   column.name != parent_offset_column;
        return same->table->find_column(column.name) != nullptr || is_new_column;
    });
}

} // namespace

TableIndexes migrated_table(TableSnapshot stored, TableDefinitionPtr migrated) {
    stored.require(Fact::definition);
    const TableDefinitionPtr before = std::exchange(stored.definition, migrated);
    if (!are_same(before->primary_key, migrated->primary_key) ||
        !are_same(before->partition_key, migrated->partition_key)) {
        TableIndexes without_data(stored.name, std::move(migrated));
        without_data.warnings.push_back("the migrations give " + stored.name +
                                        " other keys than its parts have, so it is planned without data");
        return without_data;
    }
    TableIndexes table(stored);
    for (const SkipIndexDefinition& index : migrated->indexes)
        if (!is_built(index, *before))
            table.unbuilt_indexes.insert(index.name);
    for (auto& projection : table.projections)
        if (!is_built(projection->definition, *before))
            projection = std::make_shared<const ProjectionIndexes>(
                ProjectionIndexes{.definition = projection->definition,
                                  .parts = {table.parts.size(), [](size_t) { return ProjectionPart{}; }},
                                  .is_unbuilt = true});
    return table;
}

} // namespace parts
