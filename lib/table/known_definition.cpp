#include "lib/table/known_definition.h"

#include "lib/table/load_definition.h"

namespace parts {

uint64_t index_granularity_of(const TableDefinition* table) {
    return table != nullptr ? index_granularity(*table) : 0;
}

uint64_t KnownDefinition::index_granularity() const {
    return index_granularity_of(table.get());
}

KnownDefinition find_definition(const FoundTable& found, const std::string& schema_file, const BindOptions& options) {
    if (found.definition_file.empty())
        return {};
    try {
        TableDefinitionPtr table = load_definition(found, options);
        if (found.projection.empty())
            return {std::move(table)};
        const ProjectionDefinition* projection = table->find_projection(found.projection);
        return {projection != nullptr ? projection->table : nullptr};
    } catch (const Error& error) {
        if (found.definition_file == schema_file)
            throw error.in(schema_file);
        return {nullptr, error.in(found.definition_file)};
    }
}

} // namespace parts
