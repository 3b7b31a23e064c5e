#pragma once

#include "lib/merge/merge_table.h"

namespace parts {

/// What a merge does with one declared projection.
struct ProjectionPlan {
    const ProjectionDefinition* definition = nullptr;
    ProjectionAction action = ProjectionAction::merged;
    std::vector<Part> stored; ///< The sources' whole projection parts.

    [[nodiscard]] Sources sources() const;
};

/// Leaves out the projections that no source has and that the result does not get. `reducing` says that the merge
/// may change rows. Refuses sources with different sets of projections.
std::vector<ProjectionPlan> plan_projections(const FoundTable& found, const TableDefinition& table,
                                             const Sources& sources, const RowRule& rule, bool reducing);

} // namespace parts
