#pragma once

#include "lib/index/skip_condition.h"
#include "lib/scan/request.h"
#include "lib/table/snapshot.h"

namespace parts {

/// Finds the granules in which a condition can hold. It trusts an index only where that is sure to describe the rows
/// as they will be read, so it may keep more than ClickHouse would.
class Pruner {
public:
    /// `table` has a definition, and outlives the pruner.
    Pruner(const TableSnapshot& table, const ExprPtr& condition, Scope scope, IndexUse use);

    [[nodiscard]] MarkRanges granules_to_read(const Part& part) const;

private:
    [[nodiscard]] bool is_in_other_partition(const Part& part) const;
    [[nodiscard]] MarkRanges by_primary_key(const Part& part) const;

    const TableSnapshot& table_;
    const TableDefinition& definition_;
    IndexUse use_;
    Filter filter_;
    KeyCondition min_max_, partition_, primary_, row_numbers_;
    std::vector<std::unique_ptr<SkipCondition>> skip_conditions_;
};

} // namespace parts
