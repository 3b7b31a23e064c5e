#pragma once

#include "lib/plan/catalog/table_indexes.h"

namespace parts {

/// A stored table under the definition that the migrations give it. A projection or an index that they add or redefine
/// is `unbuilt`. If they change a key, the stored indexes say nothing, and the result has no data.
TableIndexes migrated_table(TableSnapshot stored, TableDefinitionPtr migrated);

} // namespace parts
