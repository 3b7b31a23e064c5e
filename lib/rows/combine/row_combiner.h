#pragma once

#include "lib/rows/combine/column_rules.h"
#include "lib/rows/sort/key_order.h"

namespace parts {

class Combination;

/// Summing, Aggregating and Coalescing: makes one row of each group, column by column. Threads may share it.
/// Refuses rows whose combined values would give another sorting key or partition.
class RowCombiner {
public:
    /// `columns` are those of the blocks to come. `table` outlives the combiner.
    RowCombiner(const TableDefinition& table, Engine engine, const std::vector<std::string>& columns);

    [[nodiscard]] Block combine(const Block& input, const KeyOrder& order) const;
    /// For a group that is too large to hold at once. It does not outlive the combiner.
    [[nodiscard]] std::unique_ptr<Combination> open_group() const;

private:
    friend class Combination;

    ColumnRules rules_;
    std::vector<ExprPtr> exposed_keys_; ///< The elements of either key that read a combined column.
    std::vector<NameAndType> key_inputs_;
};

/// The running values of the groups of one batch, or of one group that comes in pieces.
class Combination {
public:
    explicit Combination(const RowCombiner& combiner);

    /// The next rows of the one group, in merge order.
    void add(const Block& input, std::span<const uint32_t> rows);
    /// A row for each group that is left. Called once, after at least one block.
    Block finish();

private:
    friend class RowCombiner;
    void add_groups(const Block& input, const GroupedRows& batch);
    void require_same_keys(const Block& result) const;

    const RowCombiner& combiner_;
    std::vector<FoldPtr> folds_; ///< One for each rule.
    Block first_rows_;           ///< Of the key inputs.
    std::vector<std::string> names_;
    std::vector<Column> columns_;
};

} // namespace parts
