#pragma once

#include "lib/plan/catalog/table_indexes.h"

namespace parts {

constexpr uint64_t default_what_if_memory = uint64_t{256} << 20U;

/// A projection as if every part had it. A part's index is built from its rows when a plan first needs it.
/// `table` outlives the result. Refuses a key that cannot be computed, and a memory limit too small to work in.
std::shared_ptr<const ProjectionIndexes>
hypothetical_projection(const TableIndexes& table, ProjectionDefinition definition, uint64_t memory_limit);

/// The declared projections, then one for each definition. A definition with the name of a declared projection takes
/// its place, and that name alone stands for the declared definition.
Projections projections_with(const TableIndexes& table, const std::vector<std::string>& definitions,
                             uint64_t memory_limit);

} // namespace parts
