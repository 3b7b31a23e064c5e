#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/merge/window.h"

namespace parts {

/// Decides where the granules of a new part start, and builds its primary index.
class GranulePlanner {
public:
    GranulePlanner(const TableDefinition& table, GranuleLimits limits) : key_(table.primary_key), limits_(limits) {}

    /// The rows of the next block that start a granule. The block has the columns that the primary key reads.
    /// With an `order`, the rows are those that it names.
    std::vector<uint32_t> add(const Block& block, double row_bytes, const Buffer<uint32_t>* order = nullptr);
    /// Whether these granules are of sizes that the new part may have.
    [[nodiscard]] bool allows(const Part& source, CopiedGranules granules) const;
    /// As `add`, for a block that consists of such granules. They keep their bounds.
    std::vector<uint32_t> add_granules(const Block& block, const Part& source, CopiedGranules granules);
    [[nodiscard]] uint64_t rows() const { return rows_; }
    Part finish(PartWriter& writer);

private:
    void record(const Block& block, const Buffer<uint32_t>* order, std::vector<uint32_t> starts);

    const KeyDefinition& key_;
    GranuleLimits limits_;
    uint64_t rows_ = 0;
    uint64_t room_ = 0; ///< The rows that the open granule still takes.
    std::vector<uint64_t> granule_starts_;
    Bytes index_;
    Bytes last_key_;
};

} // namespace parts
