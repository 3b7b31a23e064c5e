#include "lib/build/block_writer.h"

#include "formats/base/workers.h"
#include "lib/rows/merge/column_lane.h"

namespace parts {

SortedBlockWriter::SortedBlockWriter(const TableDefinition& table, PartFiles& files, std::vector<OutputColumn> columns,
                                     GranuleLimits limits, DynamicStructures* structures)
    : writer_(files, std::move(columns)), granules_(table, limits) {
    for (size_t i = 0; i < writer_.columns().size(); ++i)
        columns_.push_back(writer_.open_column(i, structures));
}

void SortedBlockWriter::write(const Block& block) {
    if (block.rows == 0)
        return;
    const uint64_t row_bytes = byte_size(block) / block.rows;
    const std::vector<uint32_t> starts = granules_.add(block, static_cast<double>(row_bytes));
    parallel_for(columns_.size(),
                 [&](size_t i) { write_granules(*columns_[i], *block.columns[i], nullptr, block.rows, starts); });
}

Part SortedBlockWriter::finish() {
    parallel_for(columns_.size(), [&](size_t i) { std::exchange(columns_[i], nullptr)->finish(); });
    return granules_.finish(writer_);
}

} // namespace parts
