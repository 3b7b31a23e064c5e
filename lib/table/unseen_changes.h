#pragma once

#include "lib/table/origin.h"
#include "lib/table/snapshot.h"

namespace parts {

/// Mutations and patch parts that do not lie with the parts: in Keeper, or in the live table that FREEZE or BACKUP
/// copied. Adds those that can be seen, and records the others as unknown.
void account_for_changes_elsewhere(TableSnapshot& table, const TableOrigin& origin);

} // namespace parts
