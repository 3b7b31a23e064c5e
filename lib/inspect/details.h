#pragma once

#include "lib/inspect/overview.h"

namespace parts {

/// The space that a column takes in one part or in several.
struct ColumnSize {
    NameAndType column;
    uint64_t parts = 0;
    uint64_t sparse_parts = 0;
    uint64_t compressed = 0;
    /// Nothing where a compact part is among them: it does not record the figure for each column.
    std::optional<uint64_t> uncompressed = 0;
};

/// For each of the part's columns.
std::vector<ColumnSize> column_sizes(const SeenPart& seen);
/// Over the active parts, with an entry for each name and type, in order of first appearance.
std::vector<ColumnSize> column_sizes(const TableOverview& overview);

/// The listed files, then those that no checksum covers, which have only a name and a size.
std::vector<FileChecksum> files_of(const Part& part);

/// For each mark, the primary key's values as SQL literals. Empty if they cannot be read.
std::vector<std::vector<std::string>> mark_keys(const SeenPart& seen, const TableDefinition* table);

} // namespace parts
