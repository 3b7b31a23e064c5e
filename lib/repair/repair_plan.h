#pragma once

#include "lib/check/checked_table.h"

namespace parts {

enum class RepairAction : uint8_t {
    detach,    ///< Moves a part to detached/.
    mend_file, ///< As its FileFault says.
    // These write new parts, which are then installed in the place of the old one.
    salvage,
    materialize,
    rewrite,
};

/// One change to a table. None deletes anything.
struct Repair {
    RepairAction action = RepairAction::detach;
    std::string subject; ///< The part or the file that --only names it by.
    std::string reason;
    FoundPart part;
    std::string prefix; ///< detach: what its name in detached/ starts with.
    FileFault file;
    /// The parts that a broken one covers, and those of them that are healthy and could serve in its place.
    std::vector<FoundPart> covered, healthy_sources;
    uint64_t healthy_rows = 0;
};

/// Works out what would leave the table sound, in the order in which to do it, and gives the findings their commands.
/// A healthy part leaves the table only if the others have all its rows, or if `detaches_healthy`.
std::vector<Repair> plan_repairs(const CheckedTable& table, TableReport& report, bool detaches_healthy = false);

} // namespace parts
