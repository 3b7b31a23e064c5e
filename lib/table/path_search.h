#pragma once

#include "lib/table/origin.h"
#include "lib/table/snapshot.h"

namespace parts {

/// A table with the data paths that the paths led to, and none of its parts yet.
struct LocatedTable {
    FoundTable table;
    TableOrigin origin;
};

/// The tables that `paths` lead to: in the order of the paths, and by name within a data root. Throws a damaged Error
/// for a path that is missing or holds no table.
std::vector<LocatedTable> locate_tables(const std::vector<std::string>& paths, const OpenOptions& options);

} // namespace parts
