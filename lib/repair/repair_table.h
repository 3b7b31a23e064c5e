#pragma once

#include "lib/check/finding.h"
#include "lib/install/table_access.h"
#include "lib/install/write_options.h"

namespace parts {

struct RepairOptions : WriteOptions {
    std::set<std::string> only; ///< Names of parts and of the table's files. Empty for all.
    OpenOptions opening;
    ServerOptions server; ///< A running server is refused unless this names a client.
    bool fill_defaults = false;
    bool detaches_healthy = false;
};

/// What became of one part or file, or in a dry run would.
struct RepairOutcome {
    std::string subject;
    bool is_repaired = true;
    std::string text;
    std::string remedy; ///< Where it is not repaired.
    uint64_t lost_rows = 0;
};

/// Whether this is damage that no repair takes away, and that no other finding sums up.
bool is_left_to_operator(const Finding& finding);

/// Checks the table under its lock, and mends what that finds. A repair that cannot be done leaves the others to go on.
/// Calls `report` as each is done.
void repair_table(const TableSnapshot& table, const RepairOptions& options,
                  const std::function<void(const RepairOutcome&)>& report);

} // namespace parts
