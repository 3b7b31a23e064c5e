#pragma once

#include "formats/base/error.h"
#include "lib/table/discovery.h"

#include <set>

namespace parts {

constexpr std::string_view detached_directory = "detached";

/// Reads a directory's name as that of a part, with any prefix. `format_version` is tried first.
FoundPart name_part(const std::string& directory, std::string entry, const Storage& storage, int format_version = 1);

/// Fills in `parts` and `mutations` anew from the `data_paths`, as `is_whole` and `is_detached` ask, and selects the
/// parts with the `named` directories. Goes on past a data path that cannot be listed, and returns why.
[[nodiscard]] std::optional<Error> list_table(FoundTable& table, const std::set<std::string>& named);
/// Puts parts in name order.
void sort_parts(std::vector<FoundPart>& found);

} // namespace parts
