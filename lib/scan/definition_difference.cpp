#include "lib/scan/definition_difference.h"

#include "formats/base/quoting.h"

#include <algorithm>

// Each `meaning` is equal for two spellings of one thing.

namespace parts {
namespace {

using Meaning = std::vector<std::string>;

std::string meaning(const ExprPtr& expression) {
    // now() is bound to the moment at which it was read.
    return !expression ? "" : expression->deterministic ? expression->name : "not deterministic";
}

Meaning meaning(const KeyDefinition& key) {
    Meaning elements;
    for (size_t i = 0; i < key.size(); ++i) {
        const TypePtr& type = key.expressions[i]->type;
        // An Enum in a key may gain labels.
        const std::string stored = !type                        ? ""
                                   : bare_type(type)->is_enum() ? "Enum"
                                                                : without_low_cardinality(type)->name;
        elements.push_back(meaning(key.expressions[i]) + ' ' + stored + (key.descending[i] ? " DESC" : ""));
    }
    return elements;
}

Meaning meaning(const SkipIndexDefinition& index) {
    Meaning all = meaning(index.key);
    all.insert(all.end(), {index.type, std::to_string(index.granularity)});
    for (const AstPtr& argument : index.arguments)
        all.push_back(canonical_text(*argument));
    return all;
}

/// Without the bare columns, which follow the table's.
Meaning meaning(const ProjectionDefinition& projection) {
    Meaning all{meaning(projection.where)};
    for (const ExprPtr& element :
         projection.is_aggregate ? projection.values : projection.table->sorting_key.expressions)
        all.push_back(meaning(element));
    for (const AggregateCall& call : projection.aggregates)
        all.push_back(call.name);
    return all;
}

Meaning meaning(const std::vector<TtlRule>& rules) {
    Meaning all;
    for (const TtlRule& rule : rules) {
        all.insert(all.end(), {meaning(rule.expression), meaning(rule.where),
                               std::to_string(static_cast<int>(rule.action)), std::to_string(rule.group_by_length)});
        for (const TtlSet& assignment : rule.assignments)
            all.insert(all.end(), {assignment.column, meaning(assignment.value)});
    }
    return all;
}

std::string difference_in_keys(const TableDefinition& given, const TableDefinition& own, bool merges) {
    const auto rule = [](const EngineDefinition& engine) {
        return std::tie(engine.kind, engine.sign, engine.version, engine.is_deleted, engine.columns,
                        engine.rollup_section);
    };
    if (rule(given.engine) != rule(own.engine))
        return "the engine";
    Meaning sorting_key = meaning(given.sorting_key);
    if (!merges && sorting_key.size() > own.sorting_key.size())
        sorting_key.resize(own.sorting_key.size());
    if (sorting_key != meaning(own.sorting_key))
        return "the sorting key";
    if (meaning(given.primary_key) != meaning(own.primary_key))
        return "the primary key";
    if (meaning(given.partition_key) != meaning(own.partition_key))
        return "the partition key";
    for (const SkipIndexDefinition& index : given.indexes) {
        const auto namesake = std::ranges::find(own.indexes, index.name, &SkipIndexDefinition::name);
        if (namesake != own.indexes.end() && meaning(index) != meaning(*namesake))
            return "index " + quote_name_if_needed(index.name);
    }
    for (const ProjectionDefinition& projection : given.projections) {
        const ProjectionDefinition* namesake = own.find_projection(projection.name);
        if (namesake != nullptr && meaning(projection) != meaning(*namesake))
            return "projection " + quote_name_if_needed(projection.name);
    }
    return {};
}

std::string difference_in_columns(const TableDefinition& given, const TableDefinition& own, Reliance reliance) {
    if (reliance.merging && given.columns.size() > own.columns.size())
        return "the list of columns";
    for (const ColumnDefinition& column : own.columns) {
        const ColumnDefinition* namesake = given.find_column(column.name);
        const std::string name = quote_name_if_needed(column.name);
        if (namesake == nullptr && reliance.all_columns)
            return "the list of columns, which lacks " + name + ',';
        if (namesake == nullptr || !reliance.values)
            continue;
        if (namesake->type->name != column.type->name)
            return "the type of " + name;
        if (meaning(namesake->default_expression) != meaning(column.default_expression))
            return "the default of " + name;
        if (reliance.merging &&
            (namesake->default_kind != column.default_kind || meaning(namesake->ttl) != meaning(column.ttl)))
            return "the declaration of " + name;
    }
    return {};
}

std::string difference_in_merging(const TableDefinition& given, const TableDefinition& own) {
    if (meaning(given.ttl) != meaning(own.ttl))
        return "the TTL";
    const std::pair<std::string_view, bool TableSettings::*> settings[] = {
        {"allow_tuple_element_aggregation", &TableSettings::allow_tuple_element_aggregation},
        {"enable_block_number_column", &TableSettings::enable_block_number_column},
        {"enable_block_offset_column", &TableSettings::enable_block_offset_column},
        {"share_nested_offsets", &TableSettings::share_nested_offsets},
    };
    for (const auto& [name, member] : settings)
        if (given.settings.*member != own.settings.*member)
            return "the setting " + std::string(name);
    return {};
}

} // namespace

std::string first_difference(const TableDefinition& given, const TableDefinition& own, Reliance reliance) {
    // It says where the mutations are.
    if (reliance.values && given.engine.replicated != own.engine.replicated)
        return "the engine";
    std::string difference = reliance.keys ? difference_in_keys(given, own, reliance.merging) : "";
    if (difference.empty())
        difference = difference_in_columns(given, own, reliance);
    return difference.empty() && reliance.merging ? difference_in_merging(given, own) : difference;
}

} // namespace parts
