#pragma once

#include "formats/part/part_writer.h"
#include "lib/schema/table_settings.h"

namespace parts {

/// What a table asks of Variant, Dynamic, JSON and bucketed Maps in a new part. Refuses a value that it does not know.
DynamicSettings dynamic_settings(const TableSettings& settings, bool compact);

/// Sets `path_groups` for the JSON columns that have many streams in these sources, so that a merge never has them all
/// open.
void choose_path_groups(const PartLayout& layout, std::span<const Part* const> sources,
                        std::vector<OutputColumn>& columns);

} // namespace parts
