#pragma once

#include "lib/rows/row_source.h"
#include "lib/rows/sort/key_order.h"

#include <functional>

namespace parts {

struct SortOptions {
    SortKey key;
    uint64_t memory_bytes = 0;
    /// Past that memory, sorted runs go to files whose names start with this. They go with the sorter.
    std::string scratch_file;
    /// If set, turns a large batch of the added rows into the rows to sort. Runs on several threads at once.
    std::function<Block(Block)> prepare;
    /// If set, makes one row of each group of equal keys. A group may pass through it several times, a stretch at
    /// a time. Runs on several threads at once.
    std::function<Block(const Block&, const KeyOrder&)> reduce;
};

/// A `scratch_file` in TMPDIR, for a command that has no directory of its own. No two calls give the same.
std::string temporary_scratch_file();

/// A `reduce` that keeps the first row of each group.
Block first_of_each_group(const Block& block, const KeyOrder& order);

/// Sorts any number of rows within a bound on memory. Equal keys keep the order in which they were added.
/// One thread at a time uses it; it shares its own work with others.
class RowSorter final : public RowSource {
public:
    explicit RowSorter(SortOptions options);
    ~RowSorter() override;

    /// All blocks have the same columns. None may follow `next` or `size`.
    void add(Block block);
    /// Never an empty block.
    std::optional<Block> next() override;

    /// The rows that will come and their `byte_size`; with `reduce`, no fewer than will.
    BatchLimits size();

private:
    class Runs;
    std::unique_ptr<Runs> runs_;
};

} // namespace parts
