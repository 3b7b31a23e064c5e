#pragma once

#include "lib/build/part_recipe.h"

namespace parts {

/// Writes the .proj directories of one new part, and lists them in its files.
struct ProjectionWriter {
    const TableDefinition& table;
    Sources like; ///< Parts whose server must be able to read the result.
    CodecChain codec;
    uint32_t level = 0;
    Advance advance;

    /// The recipe of a projection's part, with dense columns. `own` is the projection as a table.
    [[nodiscard]] PartRecipe plan(const TableDefinition& own, const Sources& origins, const PartBulk& bulk) const;

    /// From the rows of a part that exists, which are read once for all. One without rows gets no directory.
    void rebuild(std::span<const ProjectionDefinition* const> projections, const Part& parent,
                 PartFiles& parent_files) const;
};

/// Refuses a name that cannot be a directory's.
std::string projection_directory(const ProjectionDefinition& projection, const PartFiles& parent_files);

/// From the rows of a part that is being written.
void add_projection_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks);
/// The memory in which the projections of one part are sorted.
uint64_t projection_sorting_bytes();

/// Whether a stored projection has the columns that its definition now gives it.
bool has_current_columns(const ProjectionDefinition& projection, const Part& stored);
/// Refuses, naming the function or type, a projection that cannot be computed from its parent's rows.
void require_buildable(const ProjectionDefinition& projection);

} // namespace parts
