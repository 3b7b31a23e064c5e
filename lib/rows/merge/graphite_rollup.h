#pragma once

#include "lib/rows/merge/graphite_patterns.h"
#include "lib/rows/merge/key_order_guard.h"

namespace parts {

/// The rule of GraphiteMergeTree, as in ClickHouse's GraphiteRollupSortedAlgorithm, on consecutive blocks in key order.
///
/// Of the rows of one path and one exact time, the last with the highest version is the point. The points of a path
/// whose times round to the same make one row: it has that time, their values under the path's function, the last
/// point's version, and the first row's other columns.
class GraphiteRollup {
public:
    /// Ages count back from the table's now(). Refuses rules that are out of sight or do not fit the table, which
    /// outlives this.
    explicit GraphiteRollup(const TableDefinition& table);

    /// The last row may go on in the next block, so it is held back. Refuses if rounding takes a row out of key order
    /// or out of its partition.
    Block apply(const Block& block, bool is_last);

private:
    struct Buckets;
    [[nodiscard]] Buckets find_buckets(const Block& input) const;
    [[nodiscard]] int64_t rounded(int64_t time, const std::vector<GraphiteRetention>& retentions) const;
    [[nodiscard]] Column values_of(const Buckets& buckets, const Column& values) const;
    void require_same_partition(const Block& before, const Block& after) const;

    const TableDefinition& table_;
    const GraphiteRules& rules_;
    GraphitePatterns patterns_;
    int64_t now_;
    const class TimeZone& zone_;
    KeyOrderGuard order_;
    Block held_; ///< The first row and the points of the open bucket, which roll up as all its rows would.
};

/// The table's rules. Refuses if they are out of sight or do not fit its columns.
const GraphiteRules& graphite_rules(const TableDefinition& table);
/// For each precision that counts from the server's midnight, what it takes off a row's time.
std::vector<ExprPtr> roundings_by_local_time(const TableDefinition& table);

} // namespace parts
