#include "lib/index/skip_condition.h"

#include "formats/part/part.h"
#include "lib/index/expr_shapes.h"

#include <algorithm>

namespace parts {
namespace {

/// Whether an OR across indexes takes an index's finding for the leaf.
bool has_own_verdict(const Filter::Leaf& leaf) {
    return !leaf.negated && !is_constant(leaf.expression);
}

} // namespace

std::unique_ptr<SkipCondition> SkipCondition::create(const Filter& filter, const SkipIndexDefinition& index) {
    if (skip_index_obstacle(index).empty())
        return SkipIndex::bind(index)->condition(filter);
    const auto is_filtered = [&](const ExprPtr& expr) { return filter.reads_column_of(*expr); };
    if (index.type != "vector_similarity" && std::ranges::any_of(index.key.expressions, is_filtered))
        filter.inexact().add("the " + index.type + " index " + index.name + " is not evaluated");
    return nullptr;
}

std::string SkipCondition::inexact_beside(std::span<const SkipIndexDefinition> /*indexes*/) const {
    const auto is_set_of_tuples = [&](const Filter::Leaf& leaf) {
        return leaf.is_alternative && leaf.expression->function == "in" &&
               leaf.expression->arguments.front()->function == "tuple";
    };
    return std::ranges::any_of(filter_.leaves(), is_set_of_tuples)
               ? "what skip indexes make of a set of tuples under OR is not modelled"
               : "";
}

bool seems_false(const Filter& filter) {
    return !filter.is_false() && filter.seems_to_exclude([](size_t) { return false; });
}

bool SkipCondition::may_hold(const std::vector<bool>& leaves) const {
    return !filter_.can_exclude([&](size_t leaf) { return !leaves[leaf]; });
}

SkipIndexPass::SkipIndexPass(const Part& part, const Filter& filter, bool combines_leaves, size_t seek_gap)
    : part_(part), filter_(filter), seek_gap_(seek_gap),
      possible_(combines_leaves ? part.granule_count() * filter.leaves().size() : 0, true) {}

MarkRanges SkipIndexPass::apply(const SkipCondition& condition, const MarkRanges& ranges,
                                const std::vector<std::string>* unstored) {
    if (ranges.empty() || (unstored == nullptr && !part_.find_skip_index(condition.index().name)))
        return ranges;
    const bool combines = !possible_.empty();
    const SkipSearch search{part_, ranges, combines, unstored};
    const std::unique_ptr<MarkJudge> judge = condition.open(search);
    const size_t span = judge->span();
    const size_t leaf_count = filter_.leaves().size();
    MarkRanges kept;
    std::optional<size_t> judged;
    bool matches = true;
    std::vector<bool> leaves;
    for (const MarkRange& range : ranges) {
        for (size_t granule = range.begin / span; granule * span < range.end; ++granule) {
            if (judged != granule) {
                leaves.assign(leaf_count, true);
                matches = judge->may_match(granule, leaves) && (!combines || condition.may_hold(leaves));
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
