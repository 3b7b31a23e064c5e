#pragma once

#include "lib/table/origin.h"
#include "lib/table/snapshot.h"

namespace parts {

/// Mutations and patch parts that do not lie with the parts: in Keeper, or in the live table that FREEZE or BACKUP
/// copied. Adds those that can be seen, and records the others as unknown.
void account_for_changes_elsewhere(TableSnapshot& table, TableOrigin& origin);
/// For a backup that lists the commands of an unfinished mutation, but not the parts that it has yet to reach.
void note_unfinished_mutation(TableOrigin& origin, std::string_view commands, const std::string& path);

} // namespace parts
