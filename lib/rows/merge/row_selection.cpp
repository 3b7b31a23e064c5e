#include "lib/rows/merge/row_selection.h"

#include <fmt/core.h>

#include <algorithm>

// Must agree with ClickHouse's ReplacingSortedAlgorithm, CollapsingSortedAlgorithm and VersionedCollapsingAlgorithm.

namespace parts {
namespace {

using GroupRows = std::span<const uint32_t>;

template <class Visit>
void for_each_group(const KeyOrder& order, Visit visit) {
    const size_t count = order.rows.size();
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        while (end < count && order.starts_group[end] == 0)
            ++end;
        visit(GroupRows(order.rows.data() + begin, end - begin));
    }
}

/// The values of a sign or is_deleted column, which may only be `one` or `other`.
std::span<const int8_t> flag_values(const Block& input, const std::string& name, const KeyOrder& order, int8_t one,
                                    int8_t other) {
    const std::span<const int8_t> values = input.find(name)->values<int8_t>();
    for (const uint32_t row : order.rows)
        if (values[row] != one && values[row] != other)
            throw Error::refused(
                fmt::format("column {} holds {}, but the engine knows only {} and {}", name, values[row], one, other),
                "correct or delete those rows on a server, then merge again");
    return values;
}

/// Keeps the row with the greatest version in each group, and of several such the last.
void select_replacing(const EngineDefinition& engine, bool cleanup, const Block& input, const KeyOrder& order,
                      Buffer<uint32_t>& kept) {
    const ColumnPtr version = input.find(engine.version);
    std::span<const int8_t> deleted;
    if (!engine.is_deleted.empty())
        deleted = flag_values(input, engine.is_deleted, order, 0, 1);
    for_each_group(order, [&](GroupRows group) {
        uint32_t winner = group.back();
        if (version)
            for (size_t i = group.size() - 1; i-- > 0;)
                if (compare_rows(*version, group[i], *version, winner) > 0)
                    winner = group[i];
        if (!cleanup || deleted.empty() || deleted[winner] == 0)
            kept.push_back(winner);
    });
}

/// A row with sign 1 is a state, and one with sign -1 cancels a state. What is left of a group follows from the sum of
/// its signs:
///
///   below 0                      the first cancel row, which is for a state in an older part
///   above 0                      the last state row
///   0, ending in a state row     both of those: the old state is cancelled, and a new one stands
///   0, ending in a cancel row    nothing
///
/// `earlier_balance` is the sum for the rows of the group that earlier windows have dropped.
void select_collapsing(std::span<const int8_t> signs, int64_t earlier_balance, const KeyOrder& order,
                       Buffer<uint32_t>& kept) {
    for_each_group(order, [&](GroupRows group) {
        int64_t balance = earlier_balance;
        for (const uint32_t row : group)
            balance += signs[row];
        const bool keeps_both = balance == 0 && signs[group.back()] > 0;
        if (balance < 0 || keeps_both)
            kept.push_back(*std::ranges::find_if(group, [&](uint32_t row) { return signs[row] < 0; }));
        if (balance > 0 || keeps_both)
            kept.push_back(*std::find_if(group.rbegin(), group.rend(), [&](uint32_t row) { return signs[row] > 0; }));
    });
}

/// A row cancels the newest kept row of its group if their signs differ. The version is part of the sorting key.
/// ClickHouse forgets all but the newest `memory` rows of a group, and those it forgot can no longer cancel.
/// Returns how many rows of the last group it remembers.
size_t select_versioned(const TableSettings& settings, std::span<const int8_t> signs, const KeyOrder& order,
                        Buffer<uint32_t>& kept) {
    const size_t memory = std::clamp<uint64_t>(settings.merge_max_block_size, 3, 8192) - 2;
    size_t cancellable = 0;
    for_each_group(order, [&](GroupRows group) {
        cancellable = 0;
        for (const uint32_t row : group) {
            if (cancellable != 0 && signs[kept.back()] != signs[row]) {
                kept.resize(kept.size() - 1);
                --cancellable;
            } else {
                kept.push_back(row);
                cancellable = std::min(cancellable + 1, memory);
            }
        }
    });
    return cancellable;
}

/// For a group that goes on in the next window. By the rule above only three of its rows can still matter: the first
/// cancel row, the last state row, and the last of all. Of the others, the sum of the signs is enough.
void hold_collapsing(std::span<const int8_t> signs, GroupRows rows, OpenGroup& group) {
    const auto first_cancel = std::ranges::find_if(rows, [&](uint32_t row) { return signs[row] < 0; });
    const auto last_state = std::find_if(rows.rbegin(), rows.rend(), [&](uint32_t row) { return signs[row] > 0; });
    for (const uint32_t row : rows) {
        if ((first_cancel != rows.end() && row == *first_cancel) || (last_state != rows.rend() && row == *last_state) ||
            row == rows.back())
            group.held.push_back(row);
        else
            group.balance += signs[row];
    }
}

} // namespace

void drop_deleted(KeyOrder& order, const Column& exists) {
    const bool grouped = !order.starts_group.empty();
    size_t kept = 0;
    uint8_t starts = 0;
    for (size_t i = 0; i < order.rows.size(); ++i) {
        starts |= grouped ? order.starts_group[i] : 0;
        if (exists.data[order.rows[i]] == 0)
            continue;
        if (grouped)
            order.starts_group[kept] = std::exchange(starts, 0);
        order.rows[kept++] = order.rows[i];
    }
    order.rows.resize(kept);
    if (grouped)
        order.starts_group.resize(kept);
}

Buffer<uint32_t> select_rows(const TableDefinition& table, const RowRule& rule, const Block& input,
                             const KeyOrder& order) {
    Buffer<uint32_t> kept;
    kept.reserve(order.rows.size());
    if (rule.engine == Engine::replacing) {
        select_replacing(table.engine, rule.cleanup, input, order, kept);
        return kept;
    }
    const std::span<const int8_t> signs = flag_values(input, table.engine.sign, order, 1, -1);
    if (rule.engine == Engine::collapsing)
        select_collapsing(signs, 0, order, kept);
    else
        select_versioned(table.settings, signs, order, kept);
    return kept;
}

Buffer<uint32_t> select_from_piece(const TableDefinition& table, const RowRule& rule, const Block& input,
                                   const KeyOrder& order, bool is_last, OpenGroup& group) {
    Buffer<uint32_t> kept;
    group.held.clear();
    if (rule.engine == Engine::replacing) {
        select_replacing(table.engine, rule.cleanup && is_last, input, order, is_last ? kept : group.held);
        return kept;
    }
    const std::span<const int8_t> signs = flag_values(input, table.engine.sign, order, 1, -1);
    if (rule.engine == Engine::versioned_collapsing) {
        const size_t cancellable = select_versioned(table.settings, signs, order, kept);
        group.held.append(kept.end() - cancellable, is_last ? 0 : cancellable);
        kept.resize(kept.size() - group.held.size());
    } else if (is_last) {
        select_collapsing(signs, std::exchange(group.balance, 0), order, kept);
    } else {
        hold_collapsing(signs, order.rows, group);
    }
    return kept;
}

} // namespace parts
