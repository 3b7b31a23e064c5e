#pragma once

#include "formats/column/dynamic/dynamic_structures.h"
#include "lib/rewrite/rewrite_table.h"
#include "lib/scan/zone_uses.h"

namespace parts {

/// What the sources' metadata says. The sources are not kept, since they can be many.
struct Survey {
    /// The largest and the newest, which show what their server reads. None if no source has rows.
    std::vector<Part> examples;
    uint64_t parts = 0;
    uint64_t rows = 0;
    uint64_t bytes_needed = 0; ///< For the result and the sorted runs.
    DynamicStructures structures;

    /// Refuses sources that may not hold the table's rows, and a time zone that they do not bear out for `uses`.
    Survey(const TableSnapshot& source, const TableDefinition& target, const RewriteOptions& options, ZoneUses uses);
};

} // namespace parts
