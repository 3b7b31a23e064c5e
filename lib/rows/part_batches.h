#pragma once

#include "lib/rows/part_sizes.h"
#include "lib/rows/row_source.h"
#include "lib/rows/source/part_rows.h"

namespace parts {

/// Columns of a part, in batches of a bounded size in memory, however unevenly the bytes are spread over its rows.
class PartBatches final : public RowSource {
public:
    /// As for PartRows.
    PartBatches(const Part& part, const TableDefinition* table, const std::vector<std::string>& names,
                DeletedRows deleted = DeletedRows::keep, BatchLimits limits = {});

    std::optional<Block> next() override { return next(limits_); }
    std::optional<Block> next(BatchLimits limits);

    [[nodiscard]] const std::vector<NameAndType>& columns() const { return rows_.columns(); }
    /// The stored rows that lie before the next batch.
    [[nodiscard]] uint64_t position() const { return rows_.position(); }
    /// The stored rows of the last batch that start a granule, counted from its first.
    [[nodiscard]] std::vector<uint32_t> granule_starts() const;
    void seek(size_t granule) { rows_.seek(granule); }
    void verify_end() { rows_.verify_end(); }

private:
    const Part& part_;
    PartRows rows_;
    BatchLimits limits_;
    Bursts bursts_;
    double row_bytes_ = 0;
    double last_row_bytes_ = 0; ///< As measured, for values that are computed or grow when they are read.
    uint64_t last_begin_ = 0;
};

} // namespace parts
