#pragma once

#include "lib/build/part_recipe.h"

namespace parts {

/// partition.dat and the min-max files.
void add_partition_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks);

} // namespace parts
