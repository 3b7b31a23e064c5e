#include "lib/plan/pruning/final_overlap.h"

#include "lib/index/key_atom.h"

#include <algorithm>

namespace parts {
namespace {

using KeyRow = std::vector<KeyValue>;

/// ClickHouse compares only keys that ascend and hold neither NULL nor NaN.
bool has_comparable_key(const TableDefinition& table) {
    const auto is_unsafe = [](const TypePtr& type) {
        return contains_type(*type, TypeId::Nullable) || contains_type(*type, TypeId::Float32) ||
               contains_type(*type, TypeId::Float64);
    };
    return std::ranges::none_of(table.primary_key.types(), is_unsafe) &&
           std::ranges::count(table.sorting_key.descending, true) == 0;
}

} // namespace

PartReads with_overlapping_granules(const TableIndexes& table, const PartReads& selected, PartReads candidates) {
    size_t columns = SIZE_MAX;
    bool has_final_marks = true;
    for (const PartRead& read : candidates) {
        columns = std::min(columns, table.primary[read.part].columns.size());
        has_final_marks &= table.parts[read.part].has_final_mark;
    }
    if (!has_final_marks || !has_comparable_key(*table.definition))
        return candidates;
    const auto key_at = [&](size_t part, size_t mark) {
        KeyRow key;
        for (size_t column = 0; column < columns; ++column)
            key.push_back(KeyValue::of(table.primary[part].columns[column], mark));
        return key;
    };
    // Ordered by first key, each with the greatest last key so far.
    std::vector<std::pair<KeyRow, KeyRow>> spans;
    for (const PartRead& read : selected)
        for (const MarkRange& range : read.ranges)
            spans.emplace_back(key_at(read.part, range.begin), key_at(read.part, range.end));
    std::ranges::sort(spans, member_less, &std::pair<KeyRow, KeyRow>::first);
    for (size_t i = 1; i < spans.size(); ++i)
        spans[i].second = std::max(spans[i].second, spans[i - 1].second, member_less);

    for (PartRead& read : candidates) {
        MarkRanges kept;
        for (const MarkRange& range : read.ranges) {
            for (size_t mark = range.begin; mark < range.end; ++mark) {
                const auto after = std::ranges::upper_bound(spans, key_at(read.part, mark + 1), member_less,
                                                            &std::pair<KeyRow, KeyRow>::first);
                if (after != spans.begin() && !member_less(std::prev(after)->second, key_at(read.part, mark)))
                    append_range(kept, {mark, mark + 1});
            }
        }
        read.ranges = std::move(kept);
    }
    return candidates;
}

} // namespace parts
