#include "lib/install/fingerprint.h"
#include "lib/install/replace_partition.h"

#include <algorithm>

namespace parts {
namespace {

void require_stopped_writes(const InstallOptions& options) {
    if (!options.writes_are_stopped)
        throw Error::refused(
            "a Replicated table gets whole partitions replaced, which loses any row inserted meanwhile",
            "stop all inserts and mutations on every replica, and add --writes-are-stopped");
}

/// A salvage has lost rows that another replica's copy may have, and REPLACE PARTITION would destroy that copy.
void require_no_other_copy(const ReplicatedView& view, const SourcePart& source) {
    const PartName& name = source.name;
    const std::vector<const FoundPart*> own = view.active_parts(name.partition);
    // A server puts an empty part in the place of one that no replica has.
    const auto is_stand_in = [&](const PartName& other) {
        return std::ranges::any_of(
            own, [&](const FoundPart* part) { return part->place.name == other && content_of(part->place).is_empty; });
    };
    for (const KeeperReplica& replica : view.keeper.others)
        for (const PartName& other : replica.parts)
            if (other.shares_blocks(name) && !is_stand_in(other))
                throw Error::refused("the replica " + replica.name + " has " + other.to_string() +
                                         ", which may be whole, and the salvaged part would replace it",
                                     "parts repair moves the broken part away, and this replica then fetches it");
}

/// New block numbers put a part past every mutation, so none that it lacks would ever reach it.
void require_no_later_mutation(const ReplicatedView& view, const PartSwap& swap, const TableInstall& install) {
    if (!swap.is_addition || install.options.blocks == BlockChoice::newest ||
        install.record().origin == SourceOrigin::other_table)
        return;
    // The numbers in a backup may be another table's, and a mutation lists only the partitions that had parts.
    for (const KeeperMutation& mutation : view.keeper.mutations)
        if (swap.sources.empty() || !mutation.block_numbers.contains(swap.name.partition) ||
            mutation.is_pending_on(swap.name))
            throw Error::refused(swap.name.to_string() + " would escape the mutation " + mutation.commands,
                                 "add --install-as newest, and run the mutation again if these rows need it");
}

StagedPart kept_part(const InstallDirectory& directory, const std::string& entry) {
    const std::string disk = directory.directory_with("old/" + entry);
    const std::optional<PartName> name = parse_part_name(entry);
    if (disk.empty() || !name)
        throw Error::damaged("the part " + entry + " is no longer kept here", "restore it from a backup")
            .in(directory.path());
    const std::string path = directory.on(disk) + "/old/" + entry;
    return {path, *name, content_of({path, *name}).hash};
}

int64_t last_block_of(const std::vector<const FoundPart*>& parts) {
    return parts.empty() ? -1 : parts.back()->place.name.max_block;
}

/// For a run that did not live to see whether its statement worked.
bool shows_replacement(const ReplicatedView& view, const JournalPartition& entry) {
    const std::vector<const FoundPart*> parts = view.active_parts(entry.id);
    uint64_t rows = 0;
    for (const FoundPart* part : parts)
        rows += content_of(part->place).rows;
    return !parts.empty() && parts.front()->place.name.min_block > entry.last_block &&
           (entry.last_block >= 0 || rows == entry.rows_after);
}

class ReplicatedInstall {
public:
    ReplicatedInstall(TableInstall& install, const TableAccess& access) : install_(install), access_(access) {
        if (install.journal && install.journal->state == InstallState::undoing)
            throw Error::refused("an undo of these parts is half done", "finish it with --undo first");
        for (const NewPart* part : install.wanted_parts())
            by_partition_[part->name.partition].push_back(part);
    }

    void run(InstallResult& result, bool& has_changed) {
        const ReplicatedView view(install_.table, access_);
        std::map<std::string, Swap> swaps;
        for (const auto& [partition, parts] : by_partition_) {
            JournalPartition* entry = find_entry(partition);
            if (entry != nullptr && (entry->is_replaced || shows_replacement(view, *entry))) {
                entry->is_replaced = true;
                for (const NewPart* part : parts)
                    result.parts.push_back({part->name, part->name, part->rows, {}, true});
                continue;
            }
            const Swap& swap = swaps[partition] = plan(view, partition, parts);
            for (const NewPart* part : swap.already_there)
                result.parts.push_back({part->name, part->name, part->rows, {}, true});
            std::ranges::transform(swap.parts, std::back_inserter(result.parts), summary_of);
        }
        std::erase_if(swaps, [](const auto& one) { return one.second.parts.empty(); });
        if (!swaps.empty())
            require_stopped_writes(install_.options);
        if (!swaps.empty() && !install_.options.dry_run)
            install_.directory.create(install_.record());
        for (const auto& [partition, swap] : swaps)
            install_.bring_in(swap);
        if (install_.options.dry_run)
            return;
        for (auto& [partition, swap] : swaps)
            replace(view, partition, swap, has_changed);
        if (install_.journal && install_.journal->state != InstallState::installed)
            finish();
    }

private:
    JournalPartition* find_entry(const std::string& partition) {
        if (!install_.journal)
            return nullptr;
        const auto entry = std::ranges::find(install_.journal->partitions, partition, &JournalPartition::id);
        return entry == install_.journal->partitions.end() ? nullptr : &*entry;
    }

    Swap plan(const ReplicatedView& view, const std::string& partition,
              const std::vector<const NewPart*>& parts) const {
        for (const NewPart* part : parts) {
            for (const SourcePart& source : part->sources) {
                if (source.name.partition != partition)
                    throw Error::refused("the part " + source.name.to_string() + " has the name of another partition");
                if (source.is_damaged)
                    require_no_other_copy(view, source);
            }
        }
        view.require_whole(partition);
        Swap swap = plan_swap(view.table, install_.record(), parts, {.blocks = install_.options.blocks});
        for (const PartSwap& one : swap.parts)
            require_no_later_mutation(view, one, install_);
        for (const FoundPart* part : view.active_parts(partition))
            static_cast<void>(install_.directory.split(part->place.directory));
        return swap;
    }

    void replace(const ReplicatedView& view, const std::string& partition, Swap& swap, bool& has_changed) {
        install_.locate(swap);
        const std::vector<const FoundPart*> before = view.active_parts(partition);
        std::vector<PartPlace> kept;
        std::set<std::string> replaced;
        std::vector<StagedPart> after;
        JournalPartition entry{.id = partition, .last_block = last_block_of(before)};
        for (const PartSwap& one : swap.parts) {
            for (const FoundPart& source : one.sources) {
                replaced.insert(source.place.directory);
                kept.push_back(source.place);
            }
            if (one.part->rows != 0)
                after.push_back({one.staged, one.name, one.part->hash});
            entry.rows_after += one.part->rows;
        }
        for (const FoundPart* part : before)
            kept.push_back(part->place);
        install_.directory.keep(kept);
        for (const FoundPart* part : before) {
            const PartContent content = content_of(part->place);
            if (!content.is_empty)
                entry.parts_before.push_back(part->entry);
            if (content.is_empty || replaced.contains(part->place.directory))
                continue;
            after.push_back(kept_part(install_.directory, part->entry));
            entry.rows_after += content.rows;
        }
        std::ranges::sort(after, {}, &StagedPart::name);
        for (const StagedPart& part : after)
            entry.hashes_after.push_back(part.hash);
        replace_partition(install_, access_, view, partition, after, [&] {
            if (!install_.journal)
                install_.journal.emplace();
            std::erase_if(install_.journal->partitions,
                          [&](const JournalPartition& one) { return one.id == partition; });
            install_.journal->partitions.push_back(entry);
            install_.save_journal(InstallState::installing);
            has_changed = true;
        });
        find_entry(partition)->is_replaced = true;
        install_.save_journal(InstallState::installing);
        require_result(entry);
        for (const PartSwap& one : swap.parts)
            for (const FoundPart& source : one.sources)
                if (source.state == PartState::detached)
                    install_.directory.take_out(source.place.directory);
    }

    /// Unless the server has merged them already, it must have exactly the parts that it was given.
    void require_result(const JournalPartition& entry) const {
        wait_for_replicas(access_, entry.id, entry.last_block);
        const ReplicatedView view(install_.table, access_);
        const std::vector<std::string> hashes = view.hashes(entry.id);
        const auto is_merged = [](const FoundPart* part) {
            return part->place.name.min_block != part->place.name.max_block;
        };
        if (hashes != entry.hashes_after && std::ranges::none_of(view.active_parts(entry.id), is_merged))
            throw Error::damaged("the partition " + entry.id + " was replaced, and has other parts than it was given",
                                 "find what else writes to the table; the parts that it had are in " +
                                     install_.directory.path() + "/old");
    }

    void finish() {
        drop_staging_table(install_, access_);
        std::vector<JournalPartition>& entries = install_.journal->partitions;
        for (const JournalPartition& entry : entries)
            if (entry.is_replaced)
                wait_for_replicas(access_, entry.id, entry.last_block);
        if (!std::ranges::all_of(entries, &JournalPartition::is_replaced))
            return;
        install_.save_journal(InstallState::installed);
        install_.directory.remove("new");
        install_.directory.remove("gone");
    }

    TableInstall& install_;
    const TableAccess& access_;
    std::map<std::string, std::vector<const NewPart*>> by_partition_;
};

} // namespace

void install_replicated(TableInstall& install, const TableAccess& access, InstallResult& result,
                        bool& has_changed) try {
    ReplicatedInstall(install, access).run(result, has_changed);
} catch (const Error& error) {
    if (error.kind == ErrorKind::refused && !install.journal && !install.options.dry_run)
        install.directory.remove_all();
    throw;
}

void undo_replicated(TableInstall& install, const TableAccess& access, InstallResult& result, bool& has_changed) {
    if (!install.journal)
        return;
    const ReplicatedView view(install.table, access);
    std::map<std::string, std::vector<StagedPart>> to_restore;
    for (const JournalPartition& entry : install.journal->partitions) {
        std::vector<StagedPart> before;
        std::vector<std::string> hashes_before;
        for (const std::string& part : entry.parts_before)
            hashes_before.push_back(before.emplace_back(kept_part(install.directory, part)).hash);
        const std::vector<std::string> hashes = view.hashes(entry.id);
        if (hashes == hashes_before)
            continue;
        const auto is_mutated = [](const FoundPart* part) { return part->place.name.mutation != 0; };
        if (hashes != entry.hashes_after || std::ranges::any_of(view.active_parts(entry.id), is_mutated))
            throw Error::refused("the partition " + entry.id + " has since had an insert, a merge or a mutation",
                                 "parts cat still reads what it held, in " + install.directory.path() + "/old");
        if (before.empty())
            throw Error::refused("the partition " + entry.id + " had no rows",
                                 "drop it with ALTER TABLE ... DROP PARTITION");
        view.require_whole(entry.id);
        require_stopped_writes(install.options);
        to_restore[entry.id] = std::move(before);
    }
    for (const NewPart& part : install.record().parts)
        if (to_restore.contains(part.name.partition))
            result.parts.push_back({part.name, part.name, part.rows});
    if (install.options.dry_run)
        return;
    for (const auto& [partition, parts] : to_restore) {
        replace_partition(install, access, view, partition, parts, [&] {
            install.save_journal(InstallState::undoing);
            has_changed = true;
        });
        wait_for_replicas(access, partition, last_block_of(view.active_parts(partition)));
    }
    drop_staging_table(install, access);
    for (const std::string& disk : local_directories(install.table))
        if (const std::string kept = install.directory.on(disk) + "/old/detached"; is_directory(kept))
            for (const DirectoryEntry& part : list_directory(kept))
                if (!path_exists(disk + "/detached/" + part.name))
                    move_path(kept + '/' + part.name, disk + "/detached/" + part.name);
    install.directory.remove_all();
}

} // namespace parts
