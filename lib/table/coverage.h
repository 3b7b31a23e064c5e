#pragma once

#include "formats/part/part_name.h"

#include <span>
#include <vector>

namespace parts {

/// For each name, the position of an uncovered name that covers it, or its own position if nothing does.
/// Of equal names the first covers the others.
std::vector<size_t> find_covering(std::span<const PartName> names);

/// Two parts that share blocks, by their positions.
struct Intersection {
    size_t first = 0;
    size_t second = 0;
    int64_t min_block = 0;
    int64_t max_block = 0;
};

/// The pairs that share a block, among names of which none covers another. Stops after `limit` pairs.
std::vector<Intersection> find_intersections(std::span<const PartName> names, size_t limit = SIZE_MAX);

/// The positions, ascending, of names that do not overlap and together hold the most blocks.
std::vector<size_t> widest_disjoint_set(std::span<const PartName> names);

} // namespace parts
