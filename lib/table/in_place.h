#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// The table's directory in which a part of up to `bytes` may take the place of `sources`: on a local disk that holds
/// one of them and has room. Refuses unless all parts, all pending changes and the server's state are known, and the
/// table is a stopped server's own and not replicated. Looks at the server anew each time. Without sources, only the
/// table is judged.
std::string in_place_directory(const TableSnapshot& table, std::span<const Part* const> sources, uint64_t bytes);

} // namespace parts
