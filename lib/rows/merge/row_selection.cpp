#include "lib/rows/merge/row_selection.h"

#include "lib/rows/sort/key_digits.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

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
/// For each row, a number that compares as its version does. There is at least one.
Buffer<uint64_t> version_ranks(const Column* version, size_t rows) {
    Buffer<uint64_t> ranks;
    ranks.append_zeros(rows);
    if (version == nullptr)
        return ranks;
    if (version->type->layout == Layout::fixed && version->type->width <= sizeof(uint64_t)) {
        Buffer<uint32_t> all(rows);
        std::iota(all.begin(), all.end(), 0U);
        KeyDigits(Key{{version}}).read({}, all, ranks.data());
        return ranks;
    }
    const KeyOrder order = order_by_key({{version}}, rows, true);
    for (size_t i = 0, rank = 0; i < rows; ++i)
        ranks[order.rows[i]] = rank += order.starts_group[i];
    return ranks;
}

void select_replacing(const EngineDefinition& engine, bool cleanup, const Block& input, const KeyOrder& order,
                      Buffer<uint32_t>& kept) {
    if (order.rows.empty())
        return;
    std::span<const int8_t> deleted;
    if (!engine.is_deleted.empty())
        deleted = flag_values(input, engine.is_deleted, order, 0, 1);
    const Buffer<uint64_t> ranks = version_ranks(input.find(engine.version).get(), input.rows);
    // Groups have any length, so the winner so far is written for every row, with masks in place of branches.
    kept.resize(order.rows.size());
    uint32_t* const winners = kept.data();
    size_t groups = 0;
    uint64_t best = 0;
    uint32_t winner = 0;
    for (size_t i = 0; i < order.rows.size(); ++i) {
        const uint32_t row = order.rows[i];
        const uint64_t starts = order.starts_group[i];
        groups += starts;
        best &= starts - 1;
        winner ^= (winner ^ row) & -static_cast<uint32_t>(ranks[row] >= best);
        best = std::max(best, ranks[row]);
        winners[groups - 1] = winner;
    }
    if (cleanup && !deleted.empty())
        groups = std::remove_if(winners, winners + groups, [&](uint32_t row) { return deleted[row] != 0; }) - winners;
    kept.resize(groups);
}

void collapse_group(std::span<const int8_t> signs, int64_t balance, GroupRows group, Buffer<uint32_t>& kept) {
    for (const uint32_t row : group)
        balance += signs[row];
    const bool keeps_both = balance == 0 && signs[group.back()] > 0;
    if (balance < 0 || keeps_both)
        kept.push_back(*std::ranges::find_if(group, [&](uint32_t row) { return signs[row] < 0; }));
    if (balance > 0 || keeps_both)
        kept.push_back(*std::find_if(group.rbegin(), group.rend(), [&](uint32_t row) { return signs[row] > 0; }));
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
    const char* const is_live = exists.data.data();
    uint32_t* const rows = order.rows.data();
    uint8_t* const starts_group = order.starts_group.data();
    size_t kept = 0;
    uint8_t starts = 0;
    for (size_t i = 0, count = order.rows.size(); i < count; ++i) {
        const uint8_t stays = is_live[rows[i]] != 0 ? 1 : 0;
        if (grouped) {
            starts_group[kept] = starts |= starts_group[i];
            starts &= stays ^ 1;
        }
        rows[kept] = rows[i];
        kept += stays;
    }
    order.rows.resize(kept);
    if (grouped)
        order.starts_group.resize(kept);
}

void split_within_merged_sources(KeyOrder& order, const Column& merged_sources) {
    const std::span<const uint64_t> sources = merged_sources.values<uint64_t>();
    for (size_t i = 1; i < order.rows.size(); ++i)
        if (const uint64_t source = sources[order.rows[i]];
            source != 0 && source == sources[order.rows[i - 1]] && order.starts_group[i - 1] != 0)
            order.starts_group[i] = 1;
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
        for_each_group(order, [&](GroupRows group) { collapse_group(signs, 0, group, kept); });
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
    } else {
        for_each_group(order, [&](GroupRows rows) {
            if (!is_last && rows.data() + rows.size() == order.rows.end())
                hold_collapsing(signs, rows, group);
            else
                collapse_group(signs, std::exchange(group.balance, 0), rows, kept);
        });
    }
    return kept;
}

} // namespace parts
