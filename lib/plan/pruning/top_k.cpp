#include "lib/plan/pruning/top_k.h"

#include "lib/index/kinds/minmax/minmax.h"
#include "lib/index/statistics/field.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>
#include <utility>

namespace parts {
namespace {

struct RankedMark {
    KeyValue best; ///< The value in its index granule that sorts first.
    size_t read = 0;
    size_t mark = 0;
};

/// Takes the marks out of the reads that the index can rank.
std::vector<RankedMark> take_ranked_marks(const TableIndexes& table, const SkipIndexDefinition& index,
                                          const Query& query, PartReads& reads) {
    std::vector<RankedMark> marks;
    for (size_t read = 0; read < reads.size(); ++read) {
        const Part& part = table.parts[reads[read].part];
        if (!part.find_skip_index(index.name) || has_row_mask(part) || is_changed(part, query.sort.front()->name))
            continue;
        const auto bounds = std::make_shared<const Column>(read_minmax_granules(part, index));
        if (bounds->size() / 2 * index.granularity < part.granule_count())
            continue;
        for (const MarkRange& range : std::exchange(reads[read].ranges, {}))
            for (size_t mark = range.begin; mark < range.end; ++mark)
                marks.push_back(
                    {KeyValue::of(bounds, 2 * (mark / index.granularity) + (query.sorts_descending ? 1 : 0)), read,
                     mark});
    }
    return marks;
}

} // namespace

const SkipIndexDefinition* top_k_index(const TableDefinition& table, const Query& query, const PlanSettings& settings) {
    if (!query.is_top_k || !query.conjuncts.empty() || !settings.use_skip_indexes_for_top_k ||
        !settings.use_skip_indexes)
        return nullptr;
    const Expr& column = *query.sort.front();
    if (is_nullable(*column.type) || !has_numeric_bounds(*bare_type(column.type)))
        return nullptr;
    const auto found = std::ranges::find_if(table.indexes, [&](const SkipIndexDefinition& index) {
        return index.type == "minmax" && index.key.size() == 1 && index.key.expressions.front()->name == column.name &&
               std::ranges::count(settings.ignore_data_skipping_indices, index.name) == 0;
    });
    return found == table.indexes.end() ? nullptr : &*found;
}

void keep_top_k_granules(const TableIndexes& table, const SkipIndexDefinition& index, const Query& query,
                         PartReads& reads) {
    if (table.hypothetical_indexes.contains(index.name))
        return query.inexact->add("which granules the what-if index " + index.name +
                                  " picks for a LIMIT is not modelled");
    std::vector<RankedMark> marks = take_ranked_marks(table, index, query, reads);
    const auto sorts_before = [&](const KeyValue& a, const KeyValue& b) {
        return query.sorts_descending ? compare(b, a) < 0 : compare(a, b) < 0;
    };
    std::ranges::stable_sort(marks, sorts_before, &RankedMark::best);
    // Each index granule holds at least one row with its best value, so k of them hold the first k rows.
    size_t kept = std::min<uint64_t>(marks.size(), query.limit.value_or(0) * index.granularity);
    if (kept != 0) {
        const auto ties = std::ranges::equal_range(marks, marks[kept - 1].best, sorts_before, &RankedMark::best);
        const auto ties_end = static_cast<size_t>(ties.end() - marks.begin());
        if (query.sort.size() > 1 || index.granularity > 1)
            kept = ties_end;
        else if (ties_end > kept && ties.front().read != ties.back().read && !table.projections.empty())
            query.inexact->add("in which of several parts with equal bounds a LIMIT finds its granules is not known");
    }
    marks.erase(marks.begin() + static_cast<ptrdiff_t>(kept), marks.end());
    std::ranges::sort(marks, {}, &RankedMark::mark);
    for (const RankedMark& ranked : marks)
        append_range(reads[ranked.read].ranges, {ranked.mark, ranked.mark + 1});
}

bool has_top_k_filter(const Query& query, const PlanSettings& settings) {
    if (!query.is_top_k || !settings.use_top_k_dynamic_filtering)
        return false;
    const auto holds = [&](TypeId id) { return contains_type(*query.sort.front()->type, id); };
    return settings.use_top_k_dynamic_filtering_for_variable_length_types ||
           !(holds(TypeId::String) || holds(TypeId::Array) || holds(TypeId::Map));
}

} // namespace parts
