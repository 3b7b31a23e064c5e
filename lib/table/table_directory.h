#pragma once

#include "lib/table/discovery.h"

namespace parts {

constexpr std::string_view detached_directory = "detached";

/// Reads a directory's name as that of a part, with any prefix. `format_version` is tried first.
FoundPart name_part(const std::string& directory, std::string entry, const Storage& storage, int format_version = 1);

/// Fills in `parts` and `mutations` from `directory`, as `is_whole` and `is_detached` ask.
void list_table(FoundTable& table, const Storage& storage);
/// Puts parts in name order.
void sort_parts(std::vector<FoundPart>& found);

} // namespace parts
