#pragma once

#include "lib/rows/sort/key_columns.h"
#include "lib/rows/sort/row_sorter.h"

namespace parts {

/// Sorts a table's rows by partition and then by key, all in one sort however many partitions there are, and hands
/// them out a partition at a time. Equal keys keep their order.
class PartitionSorter {
public:
    /// The blocks have the table's stored columns, `names`.
    PartitionSorter(const TableDefinition& table, const std::vector<std::string>& names, uint64_t memory_bytes,
                    std::string scratch_file);

    void add(Block block) { sorter_.add(key_.add_to(std::move(block))); }
    /// Of all rows. None may be added after this.
    BatchLimits size() { return sorter_.size(); }

    /// The id of the next partition, once the rows of the last have all been taken. Nothing at the end.
    std::optional<std::string> next_partition();
    /// Nothing at the end of the partition.
    std::optional<Block> next_rows();

private:
    bool fill();
    [[nodiscard]] size_t end_of_partition() const;

    KeyColumns key_;
    SortKey partition_key_;
    RowSorter sorter_;
    Block block_;
    size_t taken_ = 0;
    std::vector<Column> partition_; ///< One row.
};

} // namespace parts
