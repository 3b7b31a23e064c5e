#include "lib/install/journal.h"

#include "formats/base/workers.h"
#include "formats/storage/file_system.h"
#include "lib/install/file_tree.h"
#include "lib/install/live_table.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

constexpr const char* journal_file = "/journal.json";

std::vector<PartName> replaced_parts(const Journal& journal) {
    std::vector<PartName> names;
    const auto add = [&](const std::vector<std::string>& paths) {
        for (const std::string& path : paths)
            if (const std::optional<DetachedName> name = DetachedName::parse(base_name(path)))
                names.push_back(name->part);
    };
    for (const JournalPart& part : journal.parts)
        add(part.replaced);
    for (const JournalPartition& partition : journal.partitions)
        add(partition.parts_before);
    return names;
}

} // namespace

InstallDirectory::InstallDirectory(const FoundTable& table, std::string id)
    : tables_(local_directories(table)), id_(std::move(id)) {
    if (tables_.empty())
        throw Error::refused(
            "the table has only encrypted or object storage disks, which parts does not write to",
            "install the parts --into a like table on a local disk, and copy its rows with INSERT SELECT")
            .in(table.directory);
}

std::string InstallDirectory::on(const std::string& table_directory) const {
    return table_directory + '/' + std::string(installs_directory) + '/' + id_;
}

std::string InstallDirectory::directory_with(const std::string& below) const {
    const auto found =
        std::ranges::find_if(tables_, [&](const std::string& table) { return path_exists(on(table) + '/' + below); });
    return found == tables_.end() ? "" : *found;
}

std::pair<std::string, std::string> InstallDirectory::split(const std::string& path) const {
    const auto table = std::ranges::find_if(tables_, [&](const std::string& one) { return is_within(path, one); });
    if (table == tables_.end())
        throw Error::refused("the part is on an encrypted or object storage disk, where it cannot be kept",
                             "move the partition to a local disk with ALTER TABLE ... MOVE PARTITION")
            .in(path);
    return {*table, std::string(path_below(path, *table))};
}

std::optional<Journal> InstallDirectory::read_journal() const {
    const std::string table = directory_with(journal_file);
    return table.empty() ? std::nullopt : std::optional(parts::read_journal(on(table) + journal_file));
}

void InstallDirectory::write_journal(const Journal& journal) const {
    const std::string table = directory_with(journal_file);
    replace_file((table.empty() ? path() : on(table)) + journal_file, journal.serialize());
}

void InstallDirectory::create(const InstallRecord& record) const {
    replace_file(make_directories(path()) + '/' + record.file_name(), record.serialize());
}

void InstallDirectory::keep(std::span<const PartPlace> parts) const {
    std::map<std::string, std::string> links;
    std::set<std::string> disks;
    for (const PartPlace& part : parts) {
        const auto [table, below] = split(part.directory);
        if (!directory_with("old/" + below).empty())
            continue;
        make_directories(parent_path(links[part.directory] = on(table) + "/old/" + below));
        disks.insert(table);
    }
    const std::vector<std::pair<std::string, std::string>> jobs(links.begin(), links.end());
    parallel_for(jobs.size(), [&](size_t i) { link_tree(jobs[i].first, jobs[i].second); });
    std::ranges::for_each(disks, sync_file_system);
}

void InstallDirectory::take_out(const std::string& directory) const {
    const auto [table, below] = split(directory);
    const std::string gone = on(table) + "/gone/" + below;
    remove_directory(gone);
    move_path(directory, gone);
}

void InstallDirectory::remove(const std::string& below) const {
    for (const std::string& table : tables_)
        remove_directory(on(table) + '/' + below);
}

void InstallDirectory::remove_all() const {
    // Without its journal, what is left of the rest cannot be taken for whole.
    remove(journal_file);
    for (const std::string& table : tables_)
        if (path_exists(on(table)))
            sync_path(on(table));
    for (const char* below : {"new", "old", "back", "gone"})
        remove(below);
    for (const std::string& table : tables_) {
        remove_directory(on(table));
        rmdir(parent_path(on(table)).c_str());
    }
}

uint64_t InstallDirectory::kept_bytes() const {
    uint64_t bytes = 0;
    for (const std::string& table : tables_) {
        std::error_code unknown;
        for (std::filesystem::recursive_directory_iterator file(on(table) + "/old", unknown), end; file != end;
             file.increment(unknown))
            if (const uint64_t size = file->file_size(unknown); !unknown)
                bytes += size;
    }
    return bytes;
}

bool is_left_by_install(const std::string& directory) {
    return base_name(parent_path(directory)) == installs_directory;
}

std::vector<PastInstall> past_installs(const TableSnapshot& table) {
    std::vector<PastInstall> installs;
    const std::vector<std::string> directories = local_directories(table);
    const std::string area = '/' + std::string(installs_directory);
    if (table.is_snapshot || table.is_detached || directories.empty() || !is_directory(directories.front() + area))
        return installs;
    // Only a path through the data root leads to the table's other disks.
    const std::string live = live_directory(table) + area;
    const std::string shown = is_directory(live) ? live : directories.front() + area;
    for (const DirectoryEntry& entry : list_directory(directories.front() + area)) {
        const InstallDirectory directory(table, entry.name);
        // A run that was killed before it had written the record has left nothing else.
        if (!entry.is_directory ||
            std::ranges::none_of(list_directory(directory.path()), is_record_file, &DirectoryEntry::name))
            continue;
        PastInstall& install = installs.emplace_back(PastInstall{.path = shown + '/' + entry.name});
        install.kept_bytes = directory.kept_bytes();
        try {
            if (const std::optional<Journal> journal = directory.read_journal()) {
                install.state = journal->state;
                install.replaced = replaced_parts(*journal);
            }
        } catch (const Error& error) {
            install.fault = error;
        }
    }
    return installs;
}

} // namespace parts
