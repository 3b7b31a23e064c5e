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
    /// Records the outcome. Reads the two again only for a very large aggregate, or to explain a difference.
    void conclude();

private:
    /// Tallies passes from `first_pass` on by reading both sides again. Empty if they agree.
    std::string read_again(const ComparedColumns& columns, DeletedRows deleted, uint64_t first_pass);
    void explain(const std::string& cause);

    DefinedPart parent_;
    const Part& stored_;
    ComparedColumns columns_;
    std::string subject_;
    uint64_t passes_ = 1;
    std::set<std::string> undecided_;
    std::unique_ptr<ProjectionTally> tally_; ///< Null if the two cannot be compared.
    const RowCheck* stored_side_ = nullptr;
    const RowCheck* parent_side_ = nullptr;
};

} // namespace parts
