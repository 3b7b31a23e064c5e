#include "lib/index/skip_condition.h"

#include "formats/part/part.h"
#include "lib/index/expr_shapes.h"

#include <algorithm>

namespace parts {
namespace {

class MinMaxCondition : public SkipCondition {
public:
    MinMaxCondition(const Filter& filter, const SkipIndexDefinition& index)
        : SkipCondition(filter, index), key_(filter, index.key.expressions, KeyUse::min_max) {}

    [[nodiscard]] bool is_useful() const {
        for (size_t leaf = 0; leaf < filter().leaves().size(); ++leaf)
            if (key_.bounds_key(leaf))
                return true;
        return false;
    }

    void judge_leaves(SkipIndexGranule granule, std::vector<bool>& leaves) const {
        const KeyBox box = box_between_rows(std::move(granule.columns));
        for (size_t leaf = 0; leaf < leaves.size(); ++leaf)
            leaves[leaf] = key_.judge_leaf(leaf, box).can_be_true;
    }

    bool may_match(SkipIndexGranule granule, std::vector<bool>& leaves) const override {
        judge_leaves(std::move(granule), leaves);
        return may_hold(leaves);
    }

private:
    KeyCondition key_;
};

/// Whether it is of a set index, and had more values than that may store.
bool has_overflowed(const SkipIndexGranule& granule) {
    return granule.filters.empty() && (granule.columns.empty() || granule.columns.front().size() == 0);
}

Column least_and_greatest_of(const Column& values) {
    uint32_t ends[2] = {0, 0};
    for (uint32_t row = 1; row < values.size(); ++row) {
        ends[0] = compare_rows(values, row, values, ends[0]) < 0 ? row : ends[0];
        ends[1] = compare_rows(values, row, values, ends[1]) > 0 ? row : ends[1];
    }
    return take(values, ends);
}

std::vector<Column> with_nulls_cleared(std::vector<Column> columns) {
    for (Column& column : columns) {
        column = without_low_cardinality(column);
        if (column.type->layout == Layout::nullable)
            std::ranges::fill(column.data, 0);
    }
    return columns;
}

/// Evaluates the leaves that read only the index's expressions on each stored row. For an OR across indexes it
/// reports only what the least and the greatest value show, as ClickHouse does.
class SetCondition : public SkipCondition {
public:
    SetCondition(const Filter& filter, const SkipIndexDefinition& index)
        : SkipCondition(filter, index), extremes_(filter, index) {
        std::vector<ExprPtr> inputs = index.key.expressions;
        std::erase_if(inputs, holds_interval);
        for (const Filter::Leaf& leaf : filter.leaves()) {
            const ExprPtr test = over_inputs(leaf.expression, inputs);
            const bool usable =
                test && test->kind != ExprKind::opaque && (is_constant(test) || !required_columns(*test).empty());
            // ClickHouse does not take a LowCardinality(Nullable) result for a truth value.
            const bool is_truth = usable && (test->type->id != TypeId::LowCardinality || !is_nullable(*test->type));
            tests_.push_back(is_truth ? test : nullptr);
        }
    }

    [[nodiscard]] bool is_useful() const {
        return std::ranges::any_of(tests_, [](const ExprPtr& test) { return test && !is_constant(test); });
    }

    bool may_match(SkipIndexGranule granule, std::vector<bool>& leaves) const override {
        SkipIndexGranule ends;
        std::ranges::transform(granule.columns, std::back_inserter(ends.columns), least_and_greatest_of);
        extremes_.judge_leaves(std::move(ends), leaves);
        const Block block = block_of_inputs(index().key.expressions, granule.columns);
        // A test that would give NULL is judged by the value that is stored under the NULL.
        const Block under_nulls = block_of_inputs(index().key.expressions, with_nulls_cleared(granule.columns));
        std::vector<Buffer<uint8_t>> truths;
        for (const ExprPtr& test : tests_)
            truths.push_back(test ? true_rows(*evaluate(*test, is_nullable(*test->type) ? under_nulls : block))
                                  : Buffer<uint8_t>());
        for (size_t row = 0; row < block.rows; ++row)
            if (!filter().can_exclude([&](size_t leaf) {
                    return tests_[leaf] && (truths[leaf][row] != 0) == filter().leaves()[leaf].negated;
                }))
                return true;
        return false;
    }

private:
    MinMaxCondition extremes_;
    std::vector<ExprPtr> tests_; ///< For each leaf; null for one that the index cannot evaluate.
};

/// Whether an OR across indexes takes an index's finding for the leaf.
bool has_own_verdict(const Filter::Leaf& leaf) {
    return !leaf.negated && !is_constant(leaf.expression);
}

template <class Condition>
std::unique_ptr<SkipCondition> condition_if_useful(const Filter& filter, const SkipIndexDefinition& index) {
    auto condition = std::make_unique<Condition>(filter, index);
    return condition->is_useful() ? std::move(condition) : nullptr;
}

} // namespace

std::unique_ptr<SkipCondition> SkipCondition::create(const Filter& filter, const SkipIndexDefinition& index) {
    if (!skip_index_obstacle(index).empty())
        return nullptr;
    if (index.kind == SkipIndexKind::set)
        return condition_if_useful<SetCondition>(filter, index);
    // Only a set index is used for a filter that seems to be false by its constants alone.
    if (!filter.is_false() && filter.seems_to_exclude([](size_t) { return false; }))
        return nullptr;
    if (index.kind == SkipIndexKind::minmax)
        return condition_if_useful<MinMaxCondition>(filter, index);
    return create_bloom_condition(filter, index);
}

bool SkipCondition::may_hold(const std::vector<bool>& leaves) const {
    return !filter_.can_exclude([&](size_t leaf) { return !leaves[leaf]; });
}

SkipIndexPass::SkipIndexPass(const Part& part, const Filter& filter, bool combines_leaves, size_t seek_gap)
    : part_(part), filter_(filter), seek_gap_(seek_gap),
      possible_(combines_leaves ? part.granule_count() * filter.leaves().size() : 0, true) {}

MarkRanges SkipIndexPass::apply(const SkipCondition& condition, const MarkRanges& ranges) {
    const auto reader = ranges.empty() ? nullptr : SkipIndexReader::open(part_, condition.index());
    if (!reader)
        return ranges;
    const size_t span = condition.index().granularity;
    const size_t leaf_count = filter_.leaves().size();
    MarkRanges kept;
    std::optional<size_t> judged;
    bool matches = true;
    const bool combines = !possible_.empty();
    bool given_up = false;
    std::vector<bool> leaves;
    for (const MarkRange& range : ranges) {
        for (size_t granule = range.begin / span; granule * span < range.end; ++granule) {
            if (judged != granule) {
                leaves.assign(leaf_count, true);
                SkipIndexGranule stored = granule < reader->size() ? reader->read(granule) : SkipIndexGranule{};
                // Where leaves are combined, ClickHouse gives up on a set index at its first overflow in a part.
                given_up = has_overflowed(stored) || (given_up && combines);
                matches = given_up || condition.may_match(std::move(stored), leaves);
                matches = matches && (!combines || condition.may_hold(leaves));
                judged = granule;
            }
            const MarkRange marks{std::max(range.begin, granule * span), std::min(range.end, (granule + 1) * span)};
            // ClickHouse records the findings for the first of these marks only.
            for (size_t leaf = 0; leaf < leaf_count && combines; ++leaf)
                if (!leaves[leaf] && has_own_verdict(filter_.leaves()[leaf]))
                    possible_[marks.begin * leaf_count + leaf] = false;
            if (matches)
                append_range(kept, marks, seek_gap_);
        }
    }
    return kept;
}

MarkRanges SkipIndexPass::apply_combined(const MarkRanges& ranges) const {
    const size_t leaf_count = filter_.leaves().size();
    MarkRanges kept;
    for (const MarkRange& range : ranges)
        for (size_t mark = range.begin; mark < range.end; ++mark)
            if (!filter_.can_exclude([&](size_t leaf) { return !possible_[mark * leaf_count + leaf]; }))
                append_range(kept, {mark, mark + 1}, seek_gap_);
    return kept;
}

} // namespace parts
