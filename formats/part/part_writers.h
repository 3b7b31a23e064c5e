#pragma once

#include "formats/part/part_writer.h"
#include "formats/storage/spill.h"

#include <atomic>
#include <unordered_map>

// What PartWriter shares with its two kinds of ColumnWriter.

namespace parts {

class CompactContent;

/// One granule of one column of a compact part, waiting for its place in data.bin.
struct CompactPiece {
    Spill::Record blocks;
    std::vector<Position> marks; ///< For each substream, counted from the piece's start.
    /// Set for a piece whose `blocks` are not compressed yet, as where they hold positions in data.bin. Given the
    /// offset of the piece, it replaces them with the stored ones, adds them to the content, and returns the marks.
    std::function<std::vector<Position>(uint64_t, CompactContent*, Bytes&)> compress;
};

struct PartWriterState {
    PartFiles& files;
    std::vector<OutputColumn> columns;
    std::vector<std::vector<std::string>> substreams;
    std::vector<std::vector<CompactPiece>> pieces;
    Spill compact_blocks;
    std::atomic<uint64_t> waiting_plain_bytes = 0;
    std::mutex mutex;
    /// The hash of each stream of sizes that Nested columns share, on which they must all agree.
    std::unordered_map<std::string, Hash128> shared_sizes;

    [[nodiscard]] StreamPath path_of(size_t column) const {
        return column_path(columns[column].name, files.layout().versions, files.layout().shares_nested_sizes);
    }
};

std::unique_ptr<ColumnWriter> open_wide_writer(PartWriterState& part, size_t column, DynamicStructures* structures,
                                               PathGroup path_group);
std::unique_ptr<ColumnWriter> open_compact_writer(PartWriterState& part, size_t column, DynamicStructures* structures);
/// Writes data.bin and its marks from the pieces.
void assemble_compact(PartWriterState& part, std::span<const uint64_t> granule_starts);

} // namespace parts
