#pragma once

#include "lib/table/audit.h"

namespace parts {

/// Whether a server would start on the data roots of these tables and load each of them, going by metadata/. Adds to
/// each table's `audits` entry. What concerns no one table goes to the first of its database, or else of its root.
/// Other databases are looked at only if the whole root was asked for.
void check_metadata(std::span<const TableSnapshot> tables, std::span<StorageAudit> audits);

} // namespace parts
