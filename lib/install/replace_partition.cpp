#include "lib/install/replace_partition.h"

#include "formats/base/quoting.h"
#include "lib/install/fingerprint.h"
#include "lib/install/stop_signals.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace parts {
namespace {

constexpr auto poll_interval = std::chrono::milliseconds(200);
constexpr auto longest_wait_for_queue = std::chrono::seconds(10);
/// The other replicas fetch the new parts, which can take far longer. A second run then goes on waiting.
constexpr auto longest_wait_for_replicas = std::chrono::minutes(5);
constexpr const char* sync_first = "run SYSTEM SYNC REPLICA on this server, and write the parts again";

/// Whether `holds` came true in time.
bool wait_until(std::chrono::steady_clock::duration longest, const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + longest;
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline || StopSignals::received() != 0)
            return false;
        std::this_thread::sleep_for(poll_interval);
    }
    return true;
}

/// Fetches, merges and mutations show in Keeper's lists of parts and of mutations. Anything else may change rows
/// unseen.
std::vector<std::string> other_queued_work(const TableAccess& access) {
    return access.client()->select_column("SELECT type FROM system.replication_queue WHERE " + access.sql_filter() +
                                          " AND type NOT IN ('GET_PART', 'MERGE_PARTS', 'MUTATE_PART')");
}

TableName staging_table(const TableInstall& install, const TableAccess& access) {
    return {access.name().database, "parts_install_" + install.record().id()};
}

/// The table's ENGINE clause with its keys and settings, less what makes it Replicated.
std::string plain_engine(const TableAccess& access) {
    constexpr std::string_view family = "Replicated";
    const TableName& name = access.name();
    const std::vector<std::string> rows = access.client()->select_column(
        "SELECT engine_full FROM system.tables WHERE database = " + quote(name.database) +
        " AND name = " + quote(name.name));
    const std::string full = rows.empty() ? "" : rows.front();
    const size_t open = full.find("('");
    if (!full.starts_with(family) || open == std::string::npos)
        throw Error::refused("the table's engine is not one that parts can install into: " + full);
    size_t position = open + 1;
    // The path in Keeper, and the replica's name.
    for (int argument = 0; argument < 2; ++argument) {
        unquote(full, position);
        position = std::min(full.find_first_not_of(", ", position), full.size());
    }
    return full.substr(family.size(), open + 1 - family.size()) + full.substr(position);
}

/// The staging table as the disk shows it, which also proves that the client reaches the server of this data root.
TableSnapshot open_staging_table(const TableInstall& install, const TableName& name) {
    const std::string path = install.table.data_root + "/data/" + escape_for_file_name(name.database) + '/' + name.name;
    if (!path_exists(path))
        throw Error::refused("the server that the client reaches does not use this data root",
                             "give --client a command that reaches the replica whose parts were read")
            .in(install.table.data_root);
    OpenOptions opening = install.options.opening;
    opening.schema_file.clear();
    opening.on_open = nullptr;
    return open_table({path}, opening);
}

void fill_staging_table(const TableInstall& install, const Client& client, const TableName& name,
                        const std::string& partition, const std::vector<StagedPart>& parts) {
    const TableSnapshot staging = open_staging_table(install, name);
    const std::vector<std::string> disks = local_directories(staging);
    std::vector<std::string> hashes;
    for (const StagedPart& part : parts) {
        const auto near = std::ranges::find_if(
            disks, [&](const std::string& disk) { return share_file_system(disk, part.directory); });
        if (near == disks.end())
            throw Error::refused("the staging table has no disk on this file system").in(part.directory);
        link_tree(part.directory, make_directories(*near + "/detached") + '/' + part.name.to_string());
        hashes.push_back(part.hash);
    }
    client.execute("ALTER TABLE " + name.sql() + " ATTACH PARTITION ID " + quote(partition));
    std::vector<std::string> attached;
    for (const PartPlace& place : list_again(staging).selected_places())
        attached.push_back(content_of(place).hash);
    if (attached != hashes)
        throw Error::refused("the server did not attach the parts to the staging table as they are",
                             "see the server's log");
}

/// A SETTINGS clause that lifts a limit on what may be dropped, where a query can. All of it is kept by hard links.
std::string lifted(const Client& client, const std::string& limit) {
    const bool can = !client.select_column("SELECT name FROM system.settings WHERE name = " + quote(limit)).empty();
    return can ? " SETTINGS " + limit + " = 0" : "";
}

std::vector<std::string> entries_of(const std::vector<const FoundPart*>& parts) {
    std::vector<std::string> entries;
    for (const FoundPart* part : parts)
        entries.push_back(part->entry);
    return entries;
}

} // namespace

ReplicatedView::ReplicatedView(const TableSnapshot& opened, const TableAccess& access) {
    if (access.client() == nullptr)
        throw Error::refused("a Replicated table takes parts only through its server, which is not running",
                             "start the server")
            .in(opened.directory);
    if (!wait_until(longest_wait_for_queue, [&] {
            keeper = read_keeper(*access.client(), access.name());
            return keeper.is_readonly || (keeper.has_read_log && other_queued_work(access).empty());
        }))
        throw Error::refused("this replica has yet to do what its log and its queue hold",
                             "run SYSTEM SYNC REPLICA, and see system.replication_queue");
    if (keeper.is_readonly)
        throw Error::refused("this replica is read-only", "see system.replicas");
    for (const KeeperReplica& replica : keeper.others)
        if (!replica.is_active)
            throw Error::refused("the replica " + replica.name + " is down, so the result could not be verified there",
                                 "start it, or remove it with SYSTEM DROP REPLICA");
    const std::vector<PartName> active = access.parts_active_on_server();
    table = list_again(opened);
    std::erase_if(table.parts, [&](const FoundPart& part) {
        return part.state == PartState::covered ||
               (part.state == PartState::active && !std::ranges::binary_search(active, part.place.name));
    });
}

std::vector<const FoundPart*> ReplicatedView::active_parts(const std::string& partition) const {
    std::vector<const FoundPart*> parts;
    for (const FoundPart& part : table.parts)
        if (part.state == PartState::active && part.place.name.partition == partition)
            parts.push_back(&part);
    return parts;
}

std::vector<std::string> ReplicatedView::hashes(const std::string& partition) const {
    std::vector<std::string> all;
    for (const FoundPart* part : active_parts(partition))
        if (PartContent content = content_of(part->place); !content.is_empty)
            all.push_back(std::move(content.hash));
    return all;
}

void ReplicatedView::require_whole(const std::string& partition) const {
    KeeperReplica disk;
    for (const FoundPart* part : active_parts(partition)) {
        const PartName& name = disk.parts.emplace_back(part->place.name);
        if (!std::ranges::binary_search(keeper.own.parts, name))
            throw Error::refused("Keeper does not list " + part->entry + " for this replica", sync_first);
        for (const KeeperMutation& mutation : keeper.mutations)
            if (mutation.is_pending_on(name))
                throw Error::refused("the mutation " + mutation.commands + " is pending on " + part->entry +
                                         ", and the new partition would escape it",
                                     "let it finish, and write the parts again");
    }
    std::vector<const KeeperReplica*> replicas{&keeper.own};
    for (const KeeperReplica& other : keeper.others)
        replicas.push_back(&other);
    for (const KeeperReplica* replica : replicas) {
        for (const PartName& name : replica->parts) {
            if (name.is_patch() && name.patched_partition() == partition)
                throw Error::refused("the partition has the patch part " + name.to_string(),
                                     "run ALTER TABLE ... APPLY PATCHES, wait until the patch part has gone, and write "
                                     "the parts again");
            if (name.partition == partition && disk.find_covering(name) == nullptr)
                throw Error::refused("the replica " + replica->name + " has " + name.to_string() +
                                         ", which this disk lacks, and its rows would be lost",
                                     sync_first);
        }
    }
}

void drop_staging_table(const TableInstall& install, const TableAccess& access) {
    const TableName name = staging_table(install, access);
    if (access.client()->select_column("EXISTS TABLE " + name.sql()) != std::vector<std::string>{"1"})
        return;
    access.client()->execute("DROP TABLE " + name.sql() + lifted(*access.client(), "max_table_size_to_drop"));
}

void replace_partition(const TableInstall& install, const TableAccess& access, const ReplicatedView& view,
                       const std::string& partition, std::vector<StagedPart> parts,
                       const std::function<void()>& before) {
    if (parts.empty())
        throw Error::refused("no row would be left in the partition " + partition,
                             "drop it with ALTER TABLE ... DROP PARTITION");
    std::ranges::sort(parts, {}, &StagedPart::name);
    const Client& client = *access.client();
    const TableName staging = staging_table(install, access);
    drop_staging_table(install, access);
    const StopSignals signals(StopSignals::Repeated::waits);
    try {
        client.execute("CREATE TABLE " + staging.sql() + " AS " + access.name().sql() +
                       " ENGINE = " + plain_engine(access));
        client.execute("SYSTEM STOP MERGES " + staging.sql());
        fill_staging_table(install, client, staging, partition, parts);
        const std::string statement = "ALTER TABLE " + access.name().sql() + " REPLACE PARTITION ID " +
                                      quote(partition) + " FROM " + staging.sql() +
                                      lifted(client, "max_partition_size_to_drop");
        const ReplicatedView now(install.table, access);
        now.require_whole(partition);
        if (entries_of(now.active_parts(partition)) != entries_of(view.active_parts(partition)))
            throw Error::refused("the partition " + partition + " changed while the parts were being prepared",
                                 "stop all writes, run SYSTEM STOP MERGES on every replica, and write the parts again");
        before();
        client.execute(statement);
    } catch (const Error& error) {
        if (error.kind == ErrorKind::refused)
            drop_staging_table(install, access);
        throw;
    }
}

void wait_for_replicas(const TableAccess& access, const std::string& partition, int64_t last_block) {
    std::string behind;
    const auto all_agree = [&] {
        const KeeperState keeper = read_keeper(*access.client(), access.name());
        const auto agrees = [&](const KeeperReplica& replica) {
            behind = replica.name;
            const auto is_old = [&](const PartName& name) {
                return name.partition == partition && name.min_block <= last_block;
            };
            const auto is_missing = [&](const PartName& name) {
                // This replica may have merged the new parts already.
                const auto has_blocks = [&](const PartName& other) {
                    return name.covers(other) && other.max_block == name.max_block;
                };
                return name.partition == partition && replica.find_covering(name) == nullptr &&
                       std::ranges::none_of(replica.parts, has_blocks);
            };
            return std::ranges::none_of(replica.parts, is_old) && std::ranges::none_of(keeper.own.parts, is_missing);
        };
        return agrees(keeper.own) && std::ranges::all_of(keeper.others, agrees);
    };
    if (!wait_until(longest_wait_for_replicas, all_agree))
        throw Error::unreadable("the partition " + partition + " is replaced, but the replica " + behind +
                                    " has not followed yet",
                                "see its system.replication_queue, and start merges there if they are stopped");
}

} // namespace parts
