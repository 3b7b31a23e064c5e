#pragma once

#include "formats/column/dynamic/dynamic_structures.h"
#include "lib/rewrite/rewrite_table.h"

namespace parts {

/// What the sources' metadata says. The sources are not kept, since they can be many.
struct Survey {
    /// The largest and the newest, which show what their server reads. None if no source has rows.
    std::vector<Part> examples;
    uint64_t parts = 0;
    uint64_t rows = 0;
    uint64_t bytes_needed = 0; ///< For the result and the sorted runs.
    DynamicStructures structures;

    /// Refuses sources that may not hold the table's rows.
    Survey(const TableSnapshot& source, const TableDefinition& target, const RewriteOptions& options);

    /// For a result that depends on the zone: refuses this machine's if the sources contradict it, else names it.
    void vet_time_zone(const TableSnapshot& source, std::vector<std::string>& notices) const;
};

} // namespace parts
