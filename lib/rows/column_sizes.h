#pragma once

#include "formats/part/part.h"

#include <set>

// What each column of a part takes on disk, and in which codecs. Only marks and block headers are read.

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

    void add(const ColumnSize& other);
};

/// For each of the part's columns, with no bytes yet.
std::vector<ColumnSize> empty_column_sizes(const Part& part);
/// For each of the part's columns.
std::vector<ColumnSize> column_sizes(const Part& part);

/// The .bin files of each column of a wide part.
std::vector<std::vector<const FileChecksum*>> data_files_by_column(const Part& part);
/// The slots that a column has in the marks of a compact part: [first, last).
std::pair<size_t, size_t> mark_slots_of(const Part& part, size_t column);
/// The start of the block at an offset, as far as it names the codecs. Empty at the end of the file.
std::string read_block_start(const FileRange& data, uint64_t block);

} // namespace parts
