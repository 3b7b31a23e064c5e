#pragma once

#include "lib/table/definition.h"

namespace parts {

struct FoundTable;

/// Reads and binds the table's definition file; null if it has none. Of several definitions in the file, takes the
/// one with the table's name. Errors name the file.
TableDefinitionPtr load_definition(const FoundTable& table, const BindOptions& options);
/// The same for a command that cannot work without one: throws a usage Error that points to --schema.
TableDefinitionPtr require_definition(const FoundTable& table, const BindOptions& options);

} // namespace parts
