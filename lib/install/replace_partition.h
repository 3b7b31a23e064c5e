#pragma once

#include "lib/install/keeper.h"
#include "lib/install/table_install.h"

// A Replicated table takes only parts that Keeper lists. So a whole partition is laid out in a plain staging table, and
// REPLACE PARTITION swaps it in on every replica at once. That gives each part a new block number, in the order of the
// staging table, and drops whatever else the partition has by then.

namespace parts {

/// A Replicated table at one moment, on this disk, on its server and in Keeper.
class ReplicatedView {
public:
    /// Refuses a stopped server, a replica that is down, and a queue that is about to drop or replace parts.
    ReplicatedView(const TableSnapshot& opened, const TableAccess& access);

    TableSnapshot table; ///< Without the parts that the server has dropped and not yet removed.
    KeeperState keeper;

    /// In order.
    [[nodiscard]] std::vector<const FoundPart*> active_parts(const std::string& partition) const;
    /// Of those that have rows.
    [[nodiscard]] std::vector<std::string> hashes(const std::string& partition) const;
    /// Refuses unless the disk has all the rows that any replica has in the partition, with no change pending on them.
    void require_whole(const std::string& partition) const;
};

/// A part for the staging table.
struct StagedPart {
    std::string directory; ///< In the table's InstallDirectory.
    PartName name;         ///< Gives its place among the others.
    std::string hash;
};

/// Replaces a partition by `parts`, if it still has the active parts that `view` shows. Calls `before` just before the
/// statement that does it.
void replace_partition(const TableInstall& install, const TableAccess& access, const ReplicatedView& view,
                       const std::string& partition, std::vector<StagedPart> parts,
                       const std::function<void()>& before);

/// Waits until no replica has a part of the partition up to `last_block`, and all have those of this one.
void wait_for_replicas(const TableAccess& access, const std::string& partition, int64_t last_block);

/// Removes the staging table that a run may have left.
void drop_staging_table(const TableInstall& install, const TableAccess& access);

} // namespace parts
