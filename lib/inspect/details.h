#pragma once

#include "lib/inspect/overview.h"

#include <set>

namespace parts {

/// The space that a column takes in one part or in several.
struct ColumnSize {
    NameAndType column;
    uint64_t parts = 0;
    uint64_t sparse_parts = 0;
    uint64_t compressed = 0;
    uint64_t uncompressed = 0;
    /// As the first block of its largest stream has them, in each part: "Delta, ZSTD". Levels leave no trace.
    std::set<std::string> codecs;
};

/// For each of the part's columns.
std::vector<ColumnSize> column_sizes(const SeenPart& seen);
/// Over the active parts, with an entry for each name and type, the largest first.
std::vector<ColumnSize> column_sizes(const TableOverview& overview);

/// The listed files, then those that no checksum covers, which have only a name and a size.
std::vector<FileChecksum> files_of(const Part& part);

/// For each mark, the primary key's values as SQL literals. Empty if they cannot be read.
std::vector<std::vector<std::string>> mark_keys(const SeenPart& seen, const TableDefinition* table);

} // namespace parts
