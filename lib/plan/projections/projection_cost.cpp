#include "lib/plan/projections/projection_cost.h"

#include "formats/base/workers.h"

#include <algorithm>
#include <cmath>

// Agrees with analyzeProjectionCandidate.

namespace parts {
namespace {

/// Whether the part was written before the table got a column that the query needs from the projection, and its
/// parent has got the column since.
bool lacks_needed_column(const ProjectionPart& part, const ProjectionDefinition& projection, const Query& query) {
    return part.columns && !projection.is_aggregate && std::ranges::any_of(query.columns, [&](const std::string& name) {
               return projection.table->find_column(name) != nullptr && !part.columns->find(name) &&
                      part.parent_columns && part.parent_columns->find(name);
           });
}

/// Whether a DROP or RENAME is pending on a column that the projection holds or the query reads.
bool holds_changed_column(const ProjectionPart& part, const Query& query) {
    const auto is_involved = [&](const std::string& name) {
        return std::ranges::count(query.columns, name) != 0 || (part.columns && part.columns->find(name));
    };
    return std::ranges::any_of(part.moved_columns, is_involved);
}

} // namespace

ProjectionCost cost_projection(const ProjectionIndexes& projection, const KeyCondition& condition, const Query& query,
                               const PlanSettings& settings, PartReads& base) {
    const MarkSearch search = mark_search_for(condition, *projection.definition.table, settings);
    const bool searches = settings.use_primary_key && !condition.is_useless();
    const bool is_new = settings.follows_26_10();
    // A stored part whose key cannot be read here counts as missing. A what-if that cannot be built is refused.
    const ProjectionPart missing;
    const auto part_of = [&](size_t i) -> const ProjectionPart& {
        const auto load = [&] { return &projection.parts[base[i].part]; };
        return projection.hypothetical ? *load() : *query.inexact->attempt(&missing, load);
    };
    std::vector<std::optional<PartRead>> reads(base.size());
    parallel_for(base.size(), [&](size_t i) {
        const ProjectionPart& part = part_of(i);
        if (part.state != ProjectionPart::State::whole || (is_new && !base[i].exact.empty()) ||
            lacks_needed_column(part, projection.definition, query) || (is_new && holds_changed_column(part, query)))
            return;
        MarkRanges ranges;
        if (part.index.granules() != 0)
            ranges = searches ? search_marks(part.index, search).selected : MarkRanges{{0, part.index.granules()}};
        reads[i] = part_read(base[i].part, std::move(ranges), part.index.granule_starts);
    });

    ProjectionCost cost;
    PartReads kept;
    uint64_t covered_base_marks = 0;
    for (size_t i = 0; i < base.size(); ++i) {
        const uint64_t marks = count_marks(base[i].ranges);
        std::optional<PartRead>& read = reads[i];
        covered_base_marks += read ? marks : 0;
        if (read && read->ranges.empty())
            continue;
        cost.rows += read ? read->rows : base[i].rows;
        if (read) {
            cost.reads.push_back(std::move(*read));
        } else {
            const bool broken = part_of(i).state == ProjectionPart::State::broken;
            cost.uncovered.push_back({base[i].part, marks, broken});
            cost.uncovered_marks += marks;
        }
        kept.push_back(std::move(base[i]));
    }
    base = std::move(kept);
    cost.projection_marks = count_marks(cost.reads);
    if (covered_base_marks != 0 && !cost.uncovered.empty()) {
        const double share = static_cast<double>(cost.projection_marks) / static_cast<double>(covered_base_marks);
        uint64_t estimate = cost.projection_marks;
        for (const UncoveredPart& part : cost.uncovered)
            estimate += static_cast<uint64_t>(std::ceil(share * static_cast<double>(part.marks)));
        cost.marks_if_materialized = estimate;
    }
    return cost;
}

} // namespace parts
