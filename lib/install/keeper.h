#pragma once

#include "formats/part/part_name.h"
#include "lib/install/client.h"
#include "lib/table/table_name.h"

#include <map>

// What Keeper holds of a Replicated table, read through one server's system.zookeeper.

namespace parts {

struct KeeperReplica {
    std::string name;
    bool is_active = false;
    std::vector<PartName> parts; ///< Those that no other covers, in name order.

    /// The part that has the blocks of `part`, itself or a later one. Null if there is none.
    [[nodiscard]] const PartName* find_covering(const PartName& part) const;
};

/// As ReplicatedMergeTreeMutationEntry writes it.
struct KeeperMutation {
    std::string id;
    std::map<std::string, int64_t> block_numbers; ///< By partition. It is pending on the parts below that number.
    std::string commands;

    [[nodiscard]] bool is_pending_on(const PartName& part) const;
};

struct KeeperState {
    std::string path;
    KeeperReplica own; ///< The server that was asked.
    std::vector<KeeperReplica> others;
    std::vector<KeeperMutation> mutations;
    bool is_readonly = false;
    bool has_read_log = false; ///< The server has copied all of the table's log into its queue.
};

/// The parts that were inserted, by the table's log or this server's queue, and that no replica has. A server takes a
/// part that it has lost off its own list, so that list alone does not show them.
std::vector<PartName> find_lost_parts(const Client& client, const TableName& table);

/// Refuses if the server has no such Replicated table, or Keeper does not know the replica.
KeeperState read_keeper(const Client& client, const TableName& table);

} // namespace parts
