#pragma once

#include "lib/rows/merge/key_order_guard.h"
#include "lib/rows/merge/row_merge.h"

namespace parts {

/// Applies the GROUP BY rules of a TTL to consecutive blocks: each run of expired rows that agree in a prefix of
/// the key becomes one row. A run may go on in the next block, so the last one is held back.
class TtlRollup {
public:
    TtlRollup(const TableDefinition& table, int64_t now);
    ~TtlRollup();

    /// Refuses if a SET clause takes the rows out of key order.
    Block apply(Block block, bool is_last);

private:
    class Rule;

    std::vector<std::unique_ptr<Rule>> rules_;
    KeyOrderGuard order_;
};

} // namespace parts
