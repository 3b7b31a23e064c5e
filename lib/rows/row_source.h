#pragma once

#include "formats/column/column.h"

#include <optional>

namespace parts {

/// A stream of blocks that all have the same columns. One thread at a time uses it.
class RowSource {
public:
    virtual ~RowSource() = default;

    /// Nothing after the last block. A block may be empty.
    virtual std::optional<Block> next() = 0;
};

/// The size at which a batch ends. It has at least one row, however large.
struct BatchLimits {
    size_t rows = 8192;
    uint64_t bytes = 1 << 20;
};

/// Rows [begin, end) of a block.
struct BlockRange {
    Block block;
    size_t begin = 0;
    size_t end = 0;
};

/// At least one range, laid end to end. Each column of theirs is let go as soon as it has been copied.
Block join_ranges(std::vector<BlockRange> ranges);
Block slice(const Block& block, size_t begin, size_t end);
Block take(const Block& from, std::span<const uint32_t> rows);
uint64_t memory_size(const Block& block);

} // namespace parts
