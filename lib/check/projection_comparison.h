#pragma once

#include "lib/check/part_checks.h"
#include "lib/check/projection_tally.h"

namespace parts {

/// Whether a stored projection holds what its query gives for the parent's rows. It looks on while the two are read
/// for their own checks, the projection first.
class ProjectionComparison {
public:
    /// `parent.log` is the projection's. All arguments outlive the comparison.
    ProjectionComparison(const DefinedPart& parent, const ProjectionDefinition& projection, const Part& stored);

    // The checks must live until `conclude`.
    void watch_projection(RowChecks& checks);
    void watch_parent(RowChecks& checks);
    /// Records the outcome. Reads the two again only to explain a difference.
    void conclude();

private:
    bool agrees_on_rereading(const ComparedColumns& columns, DeletedRows deleted);
    void explain(const std::string& cause);

    DefinedPart parent_;
    const Part& stored_;
    ComparedColumns columns_;
    std::string subject_;
    std::set<std::string> undecided_;
    std::unique_ptr<ProjectionTally> tally_; ///< Null if the two cannot be compared.
    const RowCheck* stored_side_ = nullptr;
    const RowCheck* parent_side_ = nullptr;
};

} // namespace parts
