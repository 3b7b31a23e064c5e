#pragma once

#include "lib/schema/definition.h"

namespace parts {

struct FoundTable;

/// Reads and binds the table's definition file. Of several definitions in the file, takes the
/// one with the table's name. Errors name the file.
TableDefinitionPtr load_definition(const FoundTable& table, const BindOptions& options);

} // namespace parts
