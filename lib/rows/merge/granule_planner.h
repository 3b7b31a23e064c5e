#pragma once

#include "lib/rows/merge/row_merge.h"

namespace parts {

/// Decides where the granules of a new part start, and builds its primary index.
class GranulePlanner {
public:
    GranulePlanner(const TableDefinition& table, GranuleLimits limits) : key_(table.primary_key), limits_(limits) {}

    /// The rows of the next block that start a granule. The block has the columns that the primary key reads.
    std::vector<uint32_t> add(const Block& block, double row_bytes);
    /// The same for a block that consists of granules [first, last) of `source`, which keep their bounds.
    std::vector<uint32_t> add_granules(const Block& block, const Part& source, size_t first, size_t last);
    Part finish(PartWriter& writer);

private:
    void record(const Block& block, std::vector<uint32_t> starts);

    const KeyDefinition& key_;
    GranuleLimits limits_;
    uint64_t rows_ = 0;
    uint64_t room_ = 0; ///< The rows that the open granule still takes.
    std::vector<uint64_t> granule_starts_;
    Bytes index_;
    Bytes last_key_;
};

} // namespace parts
