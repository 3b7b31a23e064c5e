#pragma once

#include "lib/inspect/overview.h"
#include "lib/rows/column_sizes.h"

namespace parts {

/// For each of the part's columns.
std::vector<ColumnSize> column_sizes(const SeenPart& seen);
/// Over the active parts, with an entry for each name and type, the largest first.
std::vector<ColumnSize> column_sizes(const TableOverview& overview);

/// A table's keys and TTL rules as SQL. Empty where it has none.
struct TableClauses {
    std::string partition_key, sorting_key, primary_key;
    std::vector<std::string> ttl; ///< The table's rules, then those of its columns.
};
TableClauses clauses_of(const TableDefinition& table);
std::string key_text(const KeyDefinition& key);

/// The listed files, then those that no checksum covers, which have only a name and a size.
std::vector<FileChecksum> files_of(const Part& part);

/// For each mark, the primary key's values as SQL literals. Empty if they cannot be read.
std::vector<std::vector<std::string>> mark_keys(const SeenPart& seen, const TableDefinition* table);

} // namespace parts
