#include "lib/rows/merge/ttl.h"

#include "lib/expr/cast.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

// Must agree with ClickHouse's TTLDeleteAlgorithm and TTLColumnAlgorithm.

namespace parts {

const TtlRange* TtlEntry::find(const TtlInfo& info) const {
    if (list == nullptr)
        return info.table ? &*info.table : nullptr;
    const auto found = std::ranges::find(info.*list, key, &TtlRange::key);
    return found == (info.*list).end() ? nullptr : &*found;
}

void TtlEntry::store(TtlRange range, TtlInfo& info) const {
    range.key = key;
    if (list == nullptr)
        info.table = range;
    else if (find(info) == nullptr)
        (info.*list).push_back(range);
}

std::vector<TtlEntry> ttl_entries(const TableDefinition& table) {
    std::vector<TtlEntry> entries;
    for (const ColumnDefinition& column : table.columns)
        if (column.ttl)
            entries.push_back({&TtlInfo::columns, column.name, column.ttl, nullptr});
    for (const TtlRule& rule : table.ttl) {
        TtlEntry& entry = entries.emplace_back(TtlEntry{&TtlInfo::moves, rule.text, rule.expression, rule.where});
        if (rule.action == TtlAction::recompress)
            entry.list = &TtlInfo::recompression;
        else if (rule.action == TtlAction::group_by)
            entry.list = &TtlInfo::group_by;
        else if (rule.action == TtlAction::remove && rule.where)
            entry.list = &TtlInfo::rows_where;
        else if (rule.action == TtlAction::remove)
            entry = {nullptr, "", rule.expression, nullptr};
    }
    return entries;
}

ExprPtr expiry_moment(const ExprPtr& ttl, const ExprContext& context) {
    const TypeId id = bare_type(ttl->type)->id;
    return id == TypeId::Date || id == TypeId::Date32 ? cast_expr(ttl, date_time64_type(0, ""), context) : ttl;
}

bool lie_within(std::span<const int64_t> times, const TtlRange& range) {
    return std::ranges::all_of(times,
                               [&](int64_t time) { return time == 0 || (time >= range.min && time <= range.max); });
}

Buffer<int64_t> expiry_times(const Expr& ttl, const Block& block, const ExprContext& context) {
    // ClickHouse counts a date from midnight on the server's clock.
    const Column seconds = cast_column(*evaluate(ttl, block), date_time64_type(0, ""), context);
    Buffer<int64_t> times;
    times.append(seconds.values<int64_t>().data(), block.rows);
    return times;
}

Buffer<uint8_t> expired_rows(const TtlRule& rule, const Block& block, const ExprContext& context, int64_t now) {
    const Buffer<int64_t> times = expiry_times(*rule.expression, block, context);
    Buffer<uint8_t> expired = rule.where ? true_rows(*evaluate(*rule.where, block)) : Buffer<uint8_t>(block.rows);
    for (size_t row = 0; row < block.rows; ++row)
        expired[row] = (!rule.where || expired[row] != 0) && times[row] != 0 && times[row] <= now ? 1 : 0;
    return expired;
}

bool has_group_by_ttl(const TableDefinition& table) {
    return std::ranges::find(table.ttl, TtlAction::group_by, &TtlRule::action) != table.ttl.end();
}

std::vector<std::string> ttl_columns(const TableDefinition& table) {
    std::vector<ExprPtr> read;
    for (const TtlRule& rule : table.ttl)
        if (rule.action == TtlAction::remove || rule.action == TtlAction::group_by)
            read.insert(read.end(), {rule.expression, rule.where});
    for (const ColumnDefinition& column : table.columns)
        if (column.ttl)
            read.insert(read.end(), {column.ttl, column.default_expression, column_expr(column.name, column.type)});
    std::erase(read, nullptr);
    return names_of(required_columns(read));
}

Buffer<uint8_t> surviving_rows(const TableDefinition& table, const Block& block, int64_t now) {
    Buffer<uint8_t> keep(block.rows);
    std::ranges::fill(keep, 1);
    for (const TtlRule& rule : table.ttl) {
        if (rule.action != TtlAction::remove)
            continue;
        const Buffer<uint8_t> expired = expired_rows(rule, block, table.context, now);
        for (size_t row = 0; row < block.rows; ++row)
            keep[row] &= expired[row] ^ 1;
    }
    return keep;
}

void reset_expired_values(const TableDefinition& table, Block& block, int64_t now) {
    for (const ColumnDefinition& column : table.columns) {
        if (!column.ttl)
            continue;
        const Buffer<uint8_t> expired = expired_rows({.expression = column.ttl}, block, table.context, now);
        if (std::ranges::count(expired, 1) == 0)
            continue;
        ColumnPtr& values = block.columns[std::ranges::find(block.names, column.name) - block.names.begin()];
        Column both = *values;
        if (column.default_expression)
            both.append(*evaluate(*column.default_expression, block));
        else
            both.append_defaults(block.rows);
        Buffer<uint32_t> chosen(block.rows);
        for (size_t row = 0; row < block.rows; ++row)
            chosen[row] = static_cast<uint32_t>(expired[row] != 0 ? block.rows + row : row);
        values = std::make_shared<const Column>(take(both, chosen));
    }
}

} // namespace parts
