#include "lib/install/table_install.h"

#include "formats/base/workers.h"
#include "lib/install/fingerprint.h"

#include <algorithm>

namespace parts {

TableInstall::TableInstall(const TableSnapshot& opened, const WrittenParts& written_parts, const InstallOptions& given)
    : table(opened), written(written_parts), options(given), directory(opened, written_parts.record.id()),
      journal(directory.read_journal()) {}

std::vector<const NewPart*> TableInstall::wanted_parts() const {
    // The install's own directory has only the parts that its first run was asked for.
    const bool is_resumed = is_left_by_install(written.directory);
    const auto is_begun = [&](const NewPart& part) {
        return is_waiting(part.name) ||
               (journal && (std::ranges::count(journal->parts, part.name, &JournalPart::name) != 0 ||
                            std::ranges::count(journal->partitions, part.name.partition, &JournalPartition::id) != 0));
    };
    std::vector<const NewPart*> wanted;
    for (const NewPart& part : record().parts)
        if ((options.partitions.empty() || std::ranges::count(options.partitions, part.name.partition) != 0) &&
            (!is_resumed || is_begun(part)))
            wanted.push_back(&part);
    return wanted;
}

bool TableInstall::is_waiting(const PartName& part) const {
    return !directory.directory_with("new/" + part.to_string()).empty();
}

void TableInstall::bring_in(const Swap& swap) const {
    struct Transfer {
        const NewPart* part;
        std::string from, to;
    };
    std::vector<Transfer> transfers;
    std::map<std::string, uint64_t> copied;
    for (const PartSwap& one : swap.parts) {
        if (is_waiting(one.part->name))
            continue;
        const std::string name = one.part->name.to_string();
        const std::string from = written.directory + '/' + name;
        if (!is_directory(from))
            throw Error::damaged("the record lists this part, and it is missing",
                                 "run the command that wrote the parts again, or leave it out with --partition")
                .in(from);
        std::vector<PartPlace> sources;
        for (const FoundPart& source : one.sources)
            sources.push_back(source.place);
        const auto bytes_on = [&](const std::string& disk) {
            return copied[disk] + (share_file_system(from, disk) ? 0 : one.part->bytes);
        };
        const std::string disk = choose_directory(table, sources, bytes_on);
        copied[disk] = bytes_on(disk);
        transfers.push_back({one.part, from, directory.on(disk) + "/new/" + name});
    }
    if (!options.dry_run)
        for (const Transfer& transfer : transfers)
            make_directories(parent_path(transfer.to));
    parallel_for(transfers.size(), [&](size_t i) {
        if (options.verifies_parts)
            verify_new_part(transfers[i].from, *transfers[i].part);
        if (!options.dry_run)
            adopt_tree(transfers[i].from, transfers[i].to);
    });
    // The journal takes a part that is not in new/ for installed, so no crash may lose one.
    for (const auto& [disk, bytes] : copied)
        if (!options.dry_run)
            sync_file_system(disk);
}

void TableInstall::locate(Swap& swap) const {
    for (PartSwap& one : swap.parts) {
        const std::string below = "new/" + one.part->name.to_string();
        one.directory = directory.directory_with(below);
        if (one.directory.empty())
            throw Error::refused("the table changed while the parts were being prepared", "run the same command again")
                .in(table.directory);
        one.staged = directory.on(one.directory) + '/' + below;
    }
}

void TableInstall::save_journal(InstallState state) {
    if (!journal)
        journal.emplace();
    journal->state = state;
    directory.write_journal(*journal);
}

InstalledPart summary_of(const PartSwap& swap) {
    InstalledPart summary{.name = swap.part->name, .installed_as = swap.name, .rows = swap.part->rows};
    for (const FoundPart& source : swap.sources)
        summary.sources.push_back(source.entry);
    return summary;
}

} // namespace parts
