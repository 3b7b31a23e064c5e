#pragma once

#include "lib/table/storage_check.h"

namespace parts {

/// Whether a server would start on the data roots of these tables and load each of them, going by metadata/. Adds to
/// each table's `per_table` entry. What concerns no one table goes to the first of its database, or else of its root.
/// Other databases are looked at only if the whole root was asked for.
void check_metadata(std::span<const TableSnapshot> tables, std::span<StorageFindings> per_table);

} // namespace parts
