#include "lib/rewrite/partition_sorter.h"

#include "formats/part/partition_id.h"
#include "lib/scan/plain_sized.h"

namespace parts {
namespace {

KeyDefinition partition_then_sorting_key(const TableDefinition& table) {
    KeyDefinition key = table.sorting_key;
    const std::vector<ExprPtr>& partition = table.partition_key.expressions;
    key.expressions.insert(key.expressions.begin(), partition.begin(), partition.end());
    key.descending.insert(key.descending.begin(), partition.size(), false);
    return key;
}

} // namespace

PartitionSorter::PartitionSorter(const TableDefinition& table, const std::vector<std::string>& names,
                                 uint64_t memory_bytes, std::string scratch_file)
    : key_(partition_then_sorting_key(table), names),
      partition_key_(key_.key().begin(), key_.key().begin() + static_cast<ptrdiff_t>(table.partition_key.size())),
      sorter_({.key = key_.key(), .memory_bytes = memory_bytes, .scratch_file = std::move(scratch_file)}) {}

bool PartitionSorter::fill() {
    if (taken_ == block_.rows) {
        block_ = {};
        block_ = sorter_.next().value_or(Block());
        taken_ = 0;
    }
    return block_.rows != 0;
}

std::optional<std::string> PartitionSorter::next_partition() {
    if (!fill())
        return std::nullopt;
    partition_.clear();
    for (const SortColumn& element : partition_key_)
        partition_.push_back(slice(*block_.columns[element.place], taken_, taken_ + 1));
    return partition_id(partition_);
}

size_t PartitionSorter::end_of_partition() const {
    const Key rows = key_of(block_, partition_key_);
    Key current;
    for (const Column& element : partition_)
        current.push_back({&element});
    size_t low = taken_;
    for (size_t high = block_.rows; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_keys(rows, middle, current, 0) == 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

std::optional<Block> PartitionSorter::next_rows() {
    const size_t end = fill() ? end_of_partition() : taken_;
    if (end == taken_)
        return std::nullopt;
    return slice(key_.remove_from(block_), std::exchange(taken_, end), end);
}

} // namespace parts
