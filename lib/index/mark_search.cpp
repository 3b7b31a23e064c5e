#include "lib/index/mark_search.h"

#include "lib/expr/operand.h"

#include <algorithm>

// Agrees with MergeTreeDataSelectExecutor::markRangesFromPKRange and KeyCondition::checkInRange.

namespace parts {
namespace {

/// Judges the keys between two index rows. In a composite key these form no box, but a union of boxes.
class KeySpanJudge {
public:
    KeySpanJudge(const SparseIndex& index, const MarkSearch& search)
        : index_(index), search_(search), key_is_useful_(!search.key->is_useless()),
          keeps_ends_open_(search.key->applies_functions()) {
        const std::vector<ExprPtr>& key = search.key->key();
        for (size_t column = 0; column < key.size(); ++column) {
            const bool bounded = column < search.bounds.size() && search.bounds[column];
            const bool nullable = key[column]->type && is_nullable(*key[column]->type);
            domains_.push_back(bounded ? *search.bounds[column] : KeyRange::whole(nullable));
        }
    }

    BoolMask judge(MarkRange marks) {
        BoolMask verdict = key_is_useful_ ? judge_keys(marks) : BoolMask{true, search_.row_numbers == nullptr};
        if (search_.row_numbers != nullptr) {
            const KeyRange rows{KeyValue::of_integer(index_.granule_starts[marks.begin]),
                                KeyValue::of_integer(index_.granule_starts[marks.end] - 1), true, true};
            const BoolMask by_rows = search_.row_numbers->judge({rows});
            verdict = {verdict.can_be_true && by_rows.can_be_true, verdict.can_be_false || by_rows.can_be_false};
        }
        return verdict;
    }

private:
    enum class Side : uint8_t { first, last };

    BoolMask judge_keys(MarkRange marks) {
        marks_ = marks;
        box_ = domains_;
        verdict_ = {false, false};
        const size_t loaded = index_.columns.size();
        size_t column = 0;
        for (; column < loaded && value(column, Side::first) == value(column, Side::last); ++column)
            box_[column] = KeyRange::point(value(column, Side::first));
        if (column == loaded)
            return search_.key->judge(box_, loaded);

        const bool is_last = column + 1 == box_.size();
        const Side low = is_descending(column) ? Side::last : Side::first;
        const Side high = is_descending(column) ? Side::first : Side::last;
        box_[column] = span_between(value(column, low), is_last, value(column, high), is_last);
        add_box();
        if (is_last)
            return verdict_;
        for (const Side side : {Side::first, Side::last}) {
            box_[column] = KeyRange::point(value(column, side));
            add_side(column + 1, side);
        }
        return verdict_;
    }

    /// The keys that share one row's columns before `from`, and lie on the inner side of that row.
    void add_side(size_t from, Side side) {
        size_t column = from;
        for (; column < index_.columns.size(); ++column) {
            const bool is_last = column + 1 == box_.size();
            const KeyValue end = value(column, side);
            const KeyRange& domain = domains_[column];
            if ((side == Side::first) != is_descending(column))
                box_[column] = span_between(end, is_last, domain.right, domain.right_closed);
            else
                box_[column] = span_between(domain.left, domain.left_closed, end, is_last);
            add_box();
            box_[column] = KeyRange::point(end);
        }
        if (column < box_.size())
            add_box(); // The columns that are not loaded can hold anything.
        for (column = from; column < box_.size(); ++column)
            box_[column] = domains_[column];
    }

    /// ClickHouse closes the open ends of integers only for a condition that applies no function to the key.
    [[nodiscard]] KeyRange span_between(const KeyValue& left, bool left_closed, const KeyValue& right,
                                        bool right_closed) const {
        return keeps_ends_open_ ? KeyRange{left, right, left_closed, right_closed}
                                : KeyRange::between(left, left_closed, right, right_closed);
    }

    void add_box() {
        if (verdict_.can_be_true && verdict_.can_be_false)
            return;
        const BoolMask one = search_.key->judge(box_, index_.columns.size());
        verdict_ = {verdict_.can_be_true || one.can_be_true, verdict_.can_be_false || one.can_be_false};
    }

    [[nodiscard]] bool is_descending(size_t column) const {
        return column < search_.descending.size() && search_.descending[column];
    }

    [[nodiscard]] KeyValue value(size_t column, Side side) const {
        const size_t mark = side == Side::first ? marks_.begin : marks_.end;
        // Without a final mark, the last granule reaches to infinity and includes it.
        if (mark == index_.columns[column]->size())
            return is_descending(column) ? KeyValue::minus_infinity() : KeyValue::plus_infinity();
        return KeyValue::of(index_.columns[column], mark);
    }

    const SparseIndex& index_;
    const MarkSearch& search_;
    KeyBox domains_;
    bool key_is_useful_;
    bool keeps_ends_open_;
    MarkRange marks_;
    KeyBox box_;
    BoolMask verdict_;
};

FoundMarks binary_mark_search(KeySpanJudge& judge, size_t granules) {
    size_t low = 0;
    size_t high = granules + 1;
    while (low + 1 < high) {
        const size_t middle = (low + high) / 2;
        (judge.judge({0, middle}).can_be_true ? high : low) = middle;
    }
    const size_t begin = low;
    high = granules;
    while (low + 1 < high) {
        const size_t middle = (low + high) / 2;
        (judge.judge({middle, granules}).can_be_true ? low : high) = middle;
    }
    if (begin >= high)
        return {};
    FoundMarks found{{{begin, high}}};
    MarkRange exact{begin, high};
    exact.begin += judge.judge({begin, begin + 1}).can_be_false ? 1 : 0;
    exact.end -= judge.judge({high - 1, high}).can_be_false ? 1 : 0;
    if (exact.begin < exact.end && !judge.judge(exact).can_be_false)
        found.exact.push_back(exact);
    return found;
}

FoundMarks exclusion_mark_search(KeySpanJudge& judge, size_t granules, const MarkSearch& search) {
    FoundMarks found;
    MarkRanges pending{{0, granules}};
    while (!pending.empty()) {
        const MarkRange range = pending.back();
        pending.pop_back();
        const BoolMask verdict = judge.judge(range);
        if (!verdict.can_be_true)
            continue;
        if (!verdict.can_be_false || range.end == range.begin + 1) {
            append_range(found.selected, range, search.seek_gap);
            if (!verdict.can_be_false)
                append_range(found.exact, range);
            continue;
        }
        const size_t step = (range.end - range.begin - 1) / search.split + 1;
        size_t end = range.end;
        for (; end > range.begin + step; end -= step)
            pending.push_back({end - step, end});
        pending.push_back({range.begin, end});
    }
    return found;
}

} // namespace

uint64_t count_marks(const MarkRanges& ranges) {
    uint64_t marks = 0;
    for (const MarkRange& range : ranges)
        marks += range.end - range.begin;
    return marks;
}

void append_range(MarkRanges& ranges, MarkRange range, size_t gap) {
    if (!ranges.empty() && range.begin - ranges.back().end <= gap)
        ranges.back().end = range.end;
    else
        ranges.push_back(range);
}

MarkRanges subtract_ranges(const MarkRanges& ranges, const MarkRanges& removed) {
    MarkRanges rest;
    auto hole = removed.begin();
    for (MarkRange range : ranges) {
        while (hole != removed.end() && hole->end <= range.begin)
            ++hole;
        for (auto cut = hole; cut != removed.end() && cut->begin < range.end; ++cut) {
            if (range.begin < cut->begin)
                rest.push_back({range.begin, cut->begin});
            range.begin = cut->end;
        }
        if (range.begin < range.end)
            rest.push_back(range);
    }
    return rest;
}

MarkRanges intersect_ranges(const MarkRanges& a, const MarkRanges& b) {
    return subtract_ranges(a, subtract_ranges(a, b));
}

SparseIndex SparseIndex::of(std::vector<Column> keys, std::vector<uint64_t> granule_starts, double unique_ratio) {
    SparseIndex index{.granule_starts = std::move(granule_starts)};
    for (Column& key : keys) {
        const size_t marks = key.size();
        size_t changes = 0;
        // ClickHouse sees no change to or from a NULL.
        for (size_t row = 1; row < marks; ++row)
            if (!is_null_at(key, row) && !is_null_at(key, row - 1) && compare_rows(key, row, key, row - 1) != 0)
                ++changes;
        index.columns.push_back(std::make_shared<const Column>(std::move(key)));
        if (unique_ratio > 0 && unique_ratio < 1 &&
            static_cast<double>(changes) / static_cast<double>(marks) >= unique_ratio)
            break;
    }
    return index;
}

FoundMarks search_marks(const SparseIndex& index, const MarkSearch& search) {
    if (index.granules() == 0)
        return {};
    KeySpanJudge judge(index, search);
    const bool binary = search.row_numbers == nullptr && search.key->selects_one_run();
    FoundMarks found =
        binary ? binary_mark_search(judge, index.granules()) : exclusion_mark_search(judge, index.granules(), search);
    if (!search.key->is_exact())
        found.exact.clear();
    return found;
}

} // namespace parts
