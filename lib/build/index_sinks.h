#pragma once

#include "lib/build/part_recipe.h"

namespace parts {

/// Sets `recipe.indexes` from the rest of the recipe. What is left out is named in `notices`.
void plan_indexes(PartRecipe& recipe, std::vector<std::string>& notices);

/// Skip indexes and statistics.
void add_index_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks);

} // namespace parts
