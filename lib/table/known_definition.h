#pragma once

#include "lib/table/definition.h"
#include "lib/table/discovery.h"

namespace parts {

/// A table's definition, for the commands that also work without one.
struct KnownDefinition {
    /// Of the parts to work on: the projection's own, if the user named .proj directories. Null if unknown.
    TableDefinitionPtr table;
    /// Why a file in metadata/ could not be used.
    std::optional<Error> obstacle;

    /// For `load_part`.
    [[nodiscard]] uint64_t index_granularity() const;
};

/// A `schema_file` that cannot be used is an Error, since the user asked for it.
KnownDefinition find_definition(const FoundTable& found, const std::string& schema_file, const BindOptions& options);

/// The table's index_granularity, or 0 without a table.
uint64_t index_granularity_of(const TableDefinition* table);

} // namespace parts
