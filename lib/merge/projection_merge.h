#pragma once

#include "lib/build/projection_writer.h"
#include "lib/merge/algorithm/strategy.h"

namespace parts {

/// Merges the sources' own parts of one projection, as ClickHouse's MergeTask::MergeProjectionsStage does.
class ProjectionMerge {
public:
    /// `stored` are in the order of their parents. They and `projection` outlive this object.
    ProjectionMerge(const ProjectionWriter& writer, const ProjectionDefinition& projection, const Sources& stored);

    [[nodiscard]] uint64_t memory_bytes() const { return strategy_.memory_bytes; }
    /// Writes the .proj directory, and lists it in the parent's files.
    void write(PartFiles& parent_files) const;

private:
    const ProjectionDefinition& projection_;
    TableDefinitionPtr own_;
    PartRecipe recipe_;
    RowMerge rows_;
    Strategy strategy_;
};

} // namespace parts
