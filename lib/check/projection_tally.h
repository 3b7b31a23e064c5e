#pragma once

#include "lib/rows/source/part_rows.h"

#include <set>

namespace parts {

/// The positions among a projection's columns that both it and its parent can supply.
struct ComparedColumns {
    const ProjectionDefinition& projection;
    std::vector<size_t> values;
    std::vector<size_t> aggregates;

    [[nodiscard]] const AggregateCall& call(size_t position) const {
        return projection.aggregates[position - projection.values.size()];
    }
};

/// Sums up the rows of a projection and then those of its parent, each in any order.
class ProjectionTally {
public:
    /// An aggregate projection whose groups need more than `memory_bytes` is sorted through TMPDIR.
    static std::unique_ptr<ProjectionTally> create(const ComparedColumns& columns, const Part& stored,
                                                   uint64_t memory_bytes);
    virtual ~ProjectionTally() = default;

    /// `block` has the values and then the states.
    virtual void add_stored(const Block& block) = 0;
    /// Rows that the projection's query selects, and the values that it stores of them.
    virtual void add_parent(const Block& block, std::span<const ColumnPtr> values) = 0;
    /// Empty if the two agree. Adds to `undecided` the aggregates whose states depend on the order of the rows.
    virtual std::string disagreement(std::set<std::string>& undecided) = 0;
};

} // namespace parts
