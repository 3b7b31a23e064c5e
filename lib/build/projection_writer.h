#pragma once

#include "lib/build/strategy.h"

namespace parts {

/// Writes the .proj directories of one new part.
struct ProjectionWriter {
    const TableDefinition& table;
    Sources like; ///< Parts whose server must be able to read the result.
    CodecChain codec;
    uint32_t level = 0;
    std::optional<uint64_t> memory_limit;
    Advance advance;

    /// From the sources' own projection parts, in the order of their parents.
    void merge(const ProjectionDefinition& projection, const Sources& stored, PartFiles& parent_files) const;
    /// From the rows of `parent`: sorted runs that fit in memory, then a merge of those.
    /// Returns false if it has no rows, and so no directory.
    bool rebuild(const ProjectionDefinition& projection, const Part& parent, PartFiles& parent_files) const;

    /// How `merge` will run.
    [[nodiscard]] Strategy merge_strategy(const ProjectionDefinition& projection, const Sources& stored) const;
    /// The memory that each thread needs for `rebuild`.
    [[nodiscard]] uint64_t rebuild_thread_bytes(const Sources& parents) const;
};

/// Whether a stored projection has the columns that its definition now gives it.
bool has_current_columns(const ProjectionDefinition& projection, const Part& stored);
/// Refuses, naming the function or type, a projection that cannot be computed from its parent's rows.
void require_buildable(const ProjectionDefinition& projection);

} // namespace parts
