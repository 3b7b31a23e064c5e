#pragma once

#include "formats/column/aggregate/aggregate_function.h"

namespace parts {

/// The rows of a batch that take part, in merge order.
struct GroupedRows {
    std::span<const uint32_t> rows;
    Groups groups;    ///< Of each of those rows. They ascend from 0 without a gap.
    size_t count = 0; ///< Of groups.
};

/// Makes one value for each group from the rows of a column, or of the members of a summed map.
/// It gets either one batch, or any number of batches that all belong to one group.
class Fold {
public:
    virtual ~Fold() = default;
    virtual void add(Arguments columns, const GroupedRows& batch) = 0;
    /// A column for each one that `add` got. Called once, after at least one batch.
    virtual std::vector<Column> finish() = 0;
};

using FoldPtr = std::unique_ptr<Fold>;

/// All but `first` pass over NULLs. Of equal values the first stays.
enum class RowChoice : uint8_t { first, first_value, last_value, least, greatest };

FoldPtr choosing_fold(RowChoice choice);
/// Adds in row order, in the column's own type.
FoldPtr summing_fold(const TypePtr& type);
/// For AggregateFunction and SimpleAggregateFunction.
FoldPtr aggregating_fold(const TypePtr& type);

struct SummedMapShape {
    std::vector<bool> is_key;     ///< Of each member that the batches have.
    bool several_keys = false;    ///< Members that no source stores count too.
    bool has_wide_values = false; ///< Some that are summed take more than 8 bytes.
};

/// Sorts the entries of a Nested whose name ends in Map by key, sums them, and drops those whose sums are all zero.
FoldPtr map_summing_fold(SummedMapShape shape);

} // namespace parts
