#pragma once

#include "lib/schema/definition.h"

namespace parts {

struct FoundTable;
struct StoredFile;

/// Reads and binds a file that defines the table. Of several definitions in the file, takes the
/// one with the table's name. Errors name the file.
TableDefinitionPtr load_definition(const FoundTable& table, const StoredFile& file, const BindOptions& options);

} // namespace parts
