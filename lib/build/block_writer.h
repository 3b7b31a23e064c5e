#pragma once

#include "lib/rows/merge/granule_planner.h"

namespace parts {

/// Writes the columns and the primary index of a part from blocks that are already in key order.
class SortedBlockWriter {
public:
    SortedBlockWriter(const TableDefinition& table, PartFiles& files, std::vector<OutputColumn> columns,
                      GranuleLimits limits, DynamicStructures* structures);

    /// The block has the columns in their order.
    void write(const Block& block);
    Part finish();

private:
    PartWriter writer_;
    GranulePlanner granules_;
    std::vector<std::unique_ptr<ColumnWriter>> columns_;
};

} // namespace parts
