#include "lib/check/checked_table.h"
#include "lib/install/keeper.h"
#include "lib/install/live_table.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

bool is_live_replica(const CheckedTable& table) {
    return table.definition != nullptr && table.definition->engine.replicated && table.found.is_whole &&
           table.is_live();
}

/// Another replica's list may be ahead of this disk or behind it, and neither is damage.
void require_server_of(const Client& client, const std::string& data_root) {
    const std::string file = data_root + "/uuid";
    if (path_exists(file) && !read_stored_file(file).starts_with(client.select_column("SELECT serverUUID()").at(0)))
        throw Error::refused("the client reaches another server than the one of this data root",
                             "give --client a command that reaches this replica")
            .in(data_root);
}

KeeperReplica parts_on_disk(const FoundTable& table) {
    KeeperReplica disk;
    for (const FoundPart& part : table.parts)
        if (part.state == PartState::active)
            disk.parts.push_back(part.place.name);
    return disk;
}

Finding missing_part_finding(const PartName& name, const KeeperState& keeper) {
    std::vector<std::string> holders;
    for (const KeeperReplica& replica : keeper.others)
        if (replica.find_covering(name) != nullptr)
            holders.push_back(replica.name);
    return {.kind = FindingKind::missing_part,
            .part = name.to_string(),
            .cause = "Keeper expects this part on this replica, and the disk lacks it; " +
                     (holders.empty() ? "no other replica has it" : "it is also on " + join_first(holders)),
            .remedy = holders.empty() ? "restore it from a backup or from detached/; see parts-recipes(7)"
                                      : "restart the server, or run SYSTEM RESTART REPLICA, and it fetches the part",
            .rows_at_risk = holders.empty()};
}

} // namespace

bool asks_keeper(const CheckedTable& table) {
    return !table.options.client.empty() && is_live_replica(table) && live_name(table.found);
}

void check_against_keeper(const CheckedTable& table, std::vector<Finding>& findings) {
    if (!is_live_replica(table))
        return;
    if (!asks_keeper(table))
        return findings.push_back(
            {.kind = FindingKind::not_checked,
             .cause = "whether the disk has every part that Keeper lists",
             .remedy = "with the server running, give the table in its data root, and add --client"});
    const Client client(table.options.client);
    require_server_of(client, table.found.data_root);
    const KeeperState keeper = read_keeper(client, *live_name(table.found));
    const std::vector<PartName> lost = find_lost_parts(client, *live_name(table.found));
    // The server goes on working, so only what holds both before and after Keeper was read counts.
    const KeeperReplica before = parts_on_disk(table.found);
    const KeeperReplica after = parts_on_disk(list_again(table.found));
    std::set<PartName> expected(keeper.own.parts.begin(), keeper.own.parts.end());
    std::ranges::copy(lost, std::inserter(expected, expected.end()));
    for (const PartName& name : expected)
        if (before.find_covering(name) == nullptr && after.find_covering(name) == nullptr)
            findings.push_back(missing_part_finding(name, keeper));
    Finding unexpected{
        .kind = FindingKind::unexpected_parts,
        .remedy =
            "none is needed if they were dropped or replaced; a server that starts moves any others to detached/"};
    for (const PartName& name : before.parts)
        if (keeper.own.find_covering(name) == nullptr && after.find_covering(name) != nullptr)
            unexpected.parts.push_back(name.to_string());
    unexpected.cause = "Keeper does not list " + counted(unexpected.parts.size(), "part") +
                       " on this disk: " + join_first(unexpected.parts);
    if (!unexpected.parts.empty())
        findings.push_back(std::move(unexpected));
    for (const KeeperMutation& mutation : keeper.mutations)
        if (const auto count = std::ranges::count_if(
                keeper.own.parts, [&](const PartName& name) { return mutation.is_pending_on(name); }))
            findings.push_back({.kind = FindingKind::pending_changes,
                                .cause = "the mutation " + mutation.id + " is pending on " + counted(count, "part") +
                                         ": " + mutation.commands,
                                .remedy = "system.mutations shows whether it advances, and KILL MUTATION cancels it"});
}

} // namespace parts
