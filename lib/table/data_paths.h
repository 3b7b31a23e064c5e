#pragma once

#include "lib/table/origin.h"
#include "lib/table/snapshot.h"

namespace parts {

/// Finds out from the files how to read the data paths that the paths led to: they may be encrypted, or stubs.
void guess_storage_of_data_paths(FoundTable& table, const TableOrigin& origin);

/// Gives the table its directories on all the disks that its definition names, and records what stays unknown.
/// Whether the data paths have changed, so that the parts must be listed again.
bool find_data_paths_on_disks(TableSnapshot& table, TableOrigin& origin);

} // namespace parts
