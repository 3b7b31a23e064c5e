#include "lib/rows/part_batches.h"

#include <algorithm>

namespace parts {

PartBatches::PartBatches(const Part& part, const TableDefinition* table, const std::vector<std::string>& names,
                         DeletedRows deleted, BatchLimits limits)
    : part_(part), rows_(part, table, names, deleted), limits_(limits), bursts_(part, names) {
    for (const ColumnFootprint& column : column_footprints(part, names))
        row_bytes_ += column.row_bytes;
}

std::optional<Block> PartBatches::next(BatchLimits limits) {
    if (rows_.rows_left() == 0)
        return std::nullopt;
    last_begin_ = position();
    const uint64_t fitting =
        bursts_.rows_within(last_begin_, static_cast<double>(limits.bytes), std::max(row_bytes_, last_row_bytes_));
    Block block = rows_.read(std::min<uint64_t>(limits.rows, fitting));
    last_row_bytes_ = static_cast<double>(memory_size(block)) / static_cast<double>(position() - last_begin_);
    return block;
}

std::vector<uint32_t> PartBatches::granule_starts() const {
    std::vector<uint32_t> starts;
    for (auto start = std::ranges::lower_bound(part_.granule_starts, last_begin_); *start < position(); ++start)
        starts.push_back(static_cast<uint32_t>(*start - last_begin_));
    return starts;
}

} // namespace parts
