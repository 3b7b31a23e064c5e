#pragma once

#include "lib/rows/merge/row_merge.h"

namespace parts {

/// One rule or column TTL, and where ttl.txt keeps its range: in a list, or else as the table's own.
struct TtlEntry {
    std::vector<TtlRange> TtlInfo::* list;
    std::string key;
    ExprPtr expression;
    ExprPtr where;

    [[nodiscard]] const TtlRange* find(const TtlInfo& info) const;
    void store(TtlRange range, TtlInfo& info) const;
};
std::vector<TtlEntry> ttl_entries(const TableDefinition& table);

/// The expression as a time, if it gives a date.
ExprPtr expiry_moment(const ExprPtr& ttl, const ExprContext& context);
/// Passes over the times that are 0.
bool lie_within(std::span<const int64_t> times, const TtlRange& range);
/// The time at which each row expires, in Unix seconds; 0 for never.
Buffer<int64_t> expiry_times(const Expr& ttl, const Block& block, const ExprContext& context);
/// A byte for each row: 1 where it has expired and meets the rule's WHERE.
Buffer<uint8_t> expired_rows(const TtlRule& rule, const Block& block, const ExprContext& context, int64_t now);

bool has_group_by_ttl(const TableDefinition& table);
/// The columns that applying the row and column rules reads or changes.
std::vector<std::string> ttl_columns(const TableDefinition& table);
/// A byte for each row: 0 where a DELETE rule removes it.
Buffer<uint8_t> surviving_rows(const TableDefinition& table, const Block& block, int64_t now);
/// Puts defaults in place of the values whose column TTL has passed.
void reset_expired_values(const TableDefinition& table, Block& block, int64_t now);

} // namespace parts
