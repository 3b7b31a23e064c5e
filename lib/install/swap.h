#pragma once

#include "lib/install/record.h"
#include "lib/table/snapshot.h"

#include <set>

// The one rule for whether new parts may go into a table, and the one way to put them there.
//
// A server takes a part whose name covers those of others for their successor (MergeTreePartInfo::contains). So a
// single rename swaps a new part for all its sources, and the rows keep their block numbers: they stay older than later
// inserts, and later mutations still reach them.

namespace parts {

/// Which block numbers a part gets whose rows the table does not hold.
enum class BlockChoice : uint8_t {
    automatic, ///< Its own, where that provably doubles no row, changes no order and escapes no mutation.
    original,  ///< Its own.
    oldest,    ///< Block 0, before every other row.
    newest,    ///< The next number, as for an INSERT.
};

struct SwapOptions {
    BlockChoice blocks = BlockChoice::automatic;
    std::set<PartName> installed; ///< What earlier runs put in from the same record.
    /// Whether to read all of a damaged source, to see that it has not been restored. Once is enough, since it is slow.
    bool reads_damaged_sources = true;
};

/// One new part, and what makes way for it.
struct PartSwap {
    const NewPart* part = nullptr;
    PartName name;                  ///< In the table.
    std::vector<FoundPart> sources; ///< Active or detached.
    /// The rows are not in the table yet, so this is no swap by covering.
    bool is_addition = false;
    /// Empty parts that stand where it is to go, after those that they cover.
    std::vector<FoundPart> in_the_way;
    /// Older parts under a damaged source, which may hold rows that the new part lacks.
    std::vector<FoundPart> covered;

    // For `carry_out`, and set by the caller.
    std::string staged;    ///< Where the part waits, on the file system of `directory`.
    std::string directory; ///< The table's directory that is to hold it.
};

struct Swap {
    std::vector<PartSwap> parts;
    std::vector<const NewPart*> already_there;
};

/// Refuses unless these parts of `record` can go into the table as it is listed. The answer holds only while nothing
/// else uses the table. It knows nothing of Keeper.
Swap plan_swap(const TableSnapshot& table, const InstallRecord& record, std::span<const NewPart* const> parts,
               const SwapOptions& options = {});

struct SwapActions {
    /// Takes a part out of the table. Parts that a new one covers are left to the server, which falls back on them if
    /// it cannot load the new one; only damaged and detached sources, and parts in the way, are given to this.
    std::function<void(const std::string& directory)> take_out;
    std::function<void(const PartSwap&)> on_installed;
    bool sync = true;
};

/// Renames in an order in which no step leaves a row in the table twice, or takes out one that a query could trust.
void carry_out(const Swap& swap, const SwapActions& actions);

} // namespace parts
