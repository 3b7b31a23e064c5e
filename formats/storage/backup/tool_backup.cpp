#include "formats/storage/backup/tool_backup.h"

#include "formats/base/quoting.h"
#include "formats/storage/archive/archive.h"
#include "formats/storage/backup/tool_index.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

constexpr size_t max_required_chain = 1000;

template <class Index>
Index read_tool_index(const std::string& path, const Storage& container) try {
    return Index::parse(container.read(path));
} catch (const Error& error) {
    throw error.in(path);
}

Error left_out_as_broken(const std::vector<std::string>& parts) {
    std::string cause = "the backup lacks parts that were broken when it was made:";
    for (const std::string& part : parts)
        cause += ' ' + part;
    return Error::damaged(std::move(cause),
                          "repair the table on its server and back it up again, or use another backup");
}

/// A part's directory, or an archive with some of its files.
struct PartHolder {
    std::string path;
    Storage storage;
    bool is_archive = false;
};

/// One backup of a chain. Its owner serializes the calls.
class ToolBackup {
public:
    using TableName = std::pair<std::string, std::string>;

    ToolBackup(std::string root, Storage container, std::map<std::string, std::string> disk_places,
               std::shared_ptr<BackupOpener> opener)
        : root_(std::move(root)), container_(std::move(container)), disk_places_(std::move(disk_places)),
          opener_(std::move(opener)), index_(read_tool_index<ToolBackupIndex>(root_ + "/metadata.json", container_)) {
        // The tool's versions escape different characters.
        const std::string metadata = root_ + "/metadata";
        for (const DirectoryEntry& database : entries_of(metadata))
            for (const DirectoryEntry& file : entries_of(metadata + '/' + database.name))
                if (const std::string stem = file.name.substr(0, file.name.rfind('.')); file.name == stem + ".json")
                    tables_[{unescape_file_name(database.name), unescape_file_name(stem)}].stem =
                        database.name + '/' + stem;
    }

    struct Table {
        std::string stem; ///< `<database>/<table>`, escaped.
        std::optional<ToolTableIndex> index;
        std::multimap<std::string, std::string> archives; ///< By their names without escapes and extensions.
    };

    [[nodiscard]] const ToolBackupIndex& index() const { return index_; }
    [[nodiscard]] BackupOpener& opener() const { return *opener_; }
    [[nodiscard]] std::string index_path(const Table& table) const {
        return root_ + "/metadata/" + table.stem + ".json";
    }
    [[nodiscard]] std::string directory(const Table& table) const { return root_ + "/shadow/" + table.stem; }

    const Table& table(const TableName& name) {
        const auto found = tables_.find(name);
        if (found == tables_.end())
            throw Error::damaged("the list of the table " + name.first + '.' + name.second + " is missing",
                                 "copy the backup again, or use another")
                .in(root_ + "/metadata");
        Table& table = found->second;
        if (!table.index) {
            table.index = read_tool_index<ToolTableIndex>(index_path(table), container_);
            for (const DirectoryEntry& entry : entries_of(directory(table)))
                if (!entry.is_directory)
                    table.archives.emplace(unescape_file_name(entry.name.substr(0, entry.name.find('.'))), entry.name);
        }
        return table;
    }

    /// None if the part is missing.
    std::vector<PartHolder> holders_of(const TableName& name, const std::string& disk, const std::string& part,
                                       size_t chain = 1) {
        const Table& listed = table(name);
        std::vector<std::string> disks{disk};
        disks.insert(disks.end(), listed.index->rebalanced_disks.begin(), listed.index->rebalanced_disks.end());
        bool is_in_sight = index_.is_uploaded;
        for (const std::string& candidate : disks) {
            for (const StoredFile& place : directories_of(listed, candidate)) {
                if (place.storage.is_directory(place.path + '/' + part))
                    return {{place.path + '/' + part, place.storage}};
                is_in_sight |= candidate == "default" || place.storage.is_directory(place.path);
            }
        }
        if (listed.index->disks.at(disk).parts.at(part))
            return holders_in_base(name, part, chain);
        std::vector<PartHolder> archives = archives_of(listed, disk, part);
        if (archives.empty() && listed.archives.empty() && !is_in_sight)
            throw Error::refused("the backup's parts on the disk " + quote(disk) + " cannot be found",
                                 "say where the disk is with --disk " + disk + "=PATH")
                .in(directory(listed) + '/' + disk);
        return archives;
    }

    /// A download unpacks the archives, and leaves their names in the list.
    [[nodiscard]] std::vector<Error> lost_archives(const Table& table) const {
        std::vector<Error> lost;
        for (const auto& [name, disk] : table.index->disks)
            for (const std::string& archive : disk.archives)
                if (const std::string path = directory(table) + '/' + archive;
                    index_.is_uploaded && !container_.exists(path))
                    lost.push_back(Error::damaged("the backup lists this archive, but it is missing",
                                                  "upload the backup again, or use another")
                                       .in(path));
        return lost;
    }

private:
    [[nodiscard]] std::vector<DirectoryEntry> entries_of(const std::string& directory) const {
        return container_.is_directory(directory) ? container_.list(directory) : std::vector<DirectoryEntry>();
    }

    /// On the server, each disk keeps its own parts. Those do not make up for what a copy or an upload lacks.
    [[nodiscard]] std::vector<StoredFile> directories_of(const Table& table, const std::string& disk) const {
        std::vector<StoredFile> directories{{directory(table) + '/' + disk, container_}};
        const auto on_disk = [&](const std::string& disk_root) { return disk_root + "/backup/" + base_name(root_); };
        const bool is_on_server = std::ranges::any_of(index_.disks, [&](const auto& recorded) {
            return is_directory(on_disk(recorded.second)) && real_path(on_disk(recorded.second)) == root_;
        });
        const bool is_placed = disk_places_.contains(disk);
        if (!index_.is_uploaded && (is_placed || (is_on_server && index_.disks.contains(disk))))
            directories.push_back(
                {on_disk((is_placed ? disk_places_ : index_.disks).at(disk)) + "/shadow/" + table.stem + '/' + disk});
        return directories;
    }

    /// Archives are named `<disk>_<part>`, or `<disk>_<number>` if the files were split by size.
    [[nodiscard]] std::vector<PartHolder> archives_of(const Table& table, const std::string& disk,
                                                      const std::string& part) const {
        const std::string prefix = disk + '_';
        std::vector<PartHolder> holders;
        const bool has_own = table.archives.contains(prefix + part);
        for (auto archive = table.archives.lower_bound(has_own ? prefix + part : prefix);
             archive != table.archives.end() && archive->first.starts_with(prefix) && !(has_own && !holders.empty());
             ++archive)
            if (has_own || archive->first.find_first_not_of("0123456789", prefix.size()) == std::string::npos)
                holders.push_back({.path = directory(table) + '/' + archive->second, .is_archive = true});
        for (const PartHolder& holder : holders)
            require_readable_archive(holder.path, container_);
        return holders;
    }

    std::vector<PartHolder> holders_in_base(const TableName& name, const std::string& part, size_t chain) {
        if (chain >= max_required_chain)
            throw Error::refused("the chain of base backups is longer than " + std::to_string(chain)).in(root_);
        for (const auto& [disk, listed] : base().table(name).index->disks)
            if (listed.parts.contains(part))
                return base().holders_of(name, disk, part, chain + 1);
        return {};
    }

    ToolBackup& base() {
        if (base_)
            return *base_;
        for (const std::string& place : opener_->places_of_base(root_, index_.required_backup)) {
            if (!is_tool_backup(place, {}))
                continue;
            auto candidate = std::make_unique<ToolBackup>(place, Storage(), disk_places_, opener_);
            if (base_name(place) == index_.required_backup || candidate->index_.name == index_.required_backup)
                return *(base_ = std::move(candidate));
        }
        throw Error::unreadable("this backup is incremental, and its base " + quote(index_.required_backup) +
                                    " was not found",
                                "say where the base is with --base-backup PATH")
            .in(root_);
    }

    std::string root_;
    Storage container_;
    std::map<std::string, std::string> disk_places_;
    std::shared_ptr<BackupOpener> opener_;
    ToolBackupIndex index_;
    std::map<TableName, Table> tables_;
    std::unique_ptr<ToolBackup> base_;
};

struct SharedToolBackup : ToolBackup {
    using ToolBackup::ToolBackup;
    std::mutex mutex;
};

/// The parts that a table's list has for one disk.
class ListedParts final : public FileSystem {
public:
    ListedParts(std::shared_ptr<SharedToolBackup> backup, ToolBackup::TableName table, std::string disk)
        : backup_(std::move(backup)), table_(std::move(table)), disk_(std::move(disk)),
          directory_(backup_->directory(backup_->table(table_)) + '/' + disk_),
          parts_(backup_->table(table_).index->disks.at(disk_).parts) {}

    [[nodiscard]] const std::string& directory() const { return directory_; }
    [[nodiscard]] StorageTraits traits() const override { return {.is_backup = true, .has_local_directories = false}; }

    [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
        if (path == directory_ || (parent_path(path) == directory_ && parts_.contains(base_name(path))))
            return EntryKind::directory;
        const std::vector<StoredFile> found = find(path);
        return found.empty() ? EntryKind::missing : found.front().storage.files().kind_of(found.front().path);
    }

    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        FileTree<bool> names;
        if (directory == directory_)
            for (const auto& part : parts_)
                names[part.first + '/'];
        for (const StoredFile& share : find(directory))
            for (const DirectoryEntry& entry : share.storage.list(share.path))
                names[entry.name + (entry.is_directory ? "/" : "")];
        return names.list("");
    }

    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const std::vector<StoredFile> found = find(path);
        return found.empty() ? std::nullopt : found.front().storage.file_size(found.front().path);
    }

    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        const std::vector<StoredFile> found = find(path);
        if (found.empty())
            throw no_such_file(path);
        const std::shared_ptr<const ReadableFile> file = found.front().storage.open(found.front().path);
        return join_pieces(path, {{file, 0, file->size()}});
    }

    /// Only noted, so that no archive is opened before its part is read.
    void expect_reading(const std::string& path) const override {
        const std::lock_guard lock(mutex_);
        expected_.insert(part_of(path));
    }

private:
    [[nodiscard]] std::string part_of(const std::string& path) const {
        const std::string_view below = is_within(path, directory_) ? path_below(path, directory_) : "";
        return std::string(below.substr(0, below.find('/')));
    }

    [[nodiscard]] Storage archive_at(const std::string& path, const std::string& part) const {
        const Storage archive = backup_->opener().archive_at(path);
        const std::lock_guard lock(mutex_);
        if (archives_told_.insert(path).second)
            for (const DirectoryEntry& entry : archive.list(path))
                if (entry.name == part || expected_.contains(entry.name))
                    archive.files().expect_reading(path + '/' + entry.name);
        return archive;
    }

    /// Where a path in a part really is. A directory may be spread over several archives.
    [[nodiscard]] std::vector<StoredFile> find(const std::string& path) const {
        const std::string part = part_of(path);
        if (!parts_.contains(part))
            return {};
        std::unique_lock lock(backup_->mutex);
        auto known = holders_.find(part);
        if (known == holders_.end())
            known = holders_.emplace(part, backup_->holders_of(table_, disk_, part)).first;
        lock.unlock();
        const std::string rest = path.substr(directory_.size() + 1 + part.size());
        std::vector<StoredFile> found;
        for (const PartHolder& holder : known->second) {
            StoredFile file = holder.is_archive
                                  ? StoredFile{holder.path + '/' + part + rest, archive_at(holder.path, part)}
                                  : StoredFile{holder.path + rest, holder.storage};
            if (file.storage.exists(file.path))
                found.push_back(std::move(file));
        }
        return found;
    }

    std::shared_ptr<SharedToolBackup> backup_;
    ToolBackup::TableName table_;
    std::string disk_;
    std::string directory_;
    const std::map<std::string, bool>& parts_;
    mutable std::map<std::string, std::vector<PartHolder>> holders_; ///< Under the backup's mutex.

    mutable std::mutex mutex_;
    mutable std::set<std::string> expected_;
    mutable std::set<std::string> archives_told_;
};

} // namespace

bool is_tool_backup(const std::string& directory, const Storage& container) {
    const std::string metadata = directory + "/metadata";
    const bool has_parts = container.is_directory(directory + "/shadow");
    if (container.file_size(metadata + ".json"))
        return has_parts || container.is_directory(metadata);
    if (!has_parts || !container.is_directory(metadata) || container.exists(directory + "/data") ||
        container.exists(directory + "/store"))
        return false;
    const auto is_table_list = [](const DirectoryEntry& file) { return file.name.ends_with(".json"); };
    return std::ranges::any_of(container.list(metadata), [&](const DirectoryEntry& database) {
        return database.is_directory &&
               std::ranges::any_of(container.list(metadata + '/' + database.name), is_table_list);
    });
}

std::vector<ToolBackupTable> open_tool_backup(const std::string& root, const Storage& container,
                                              const std::map<std::string, std::string>& disk_places,
                                              const std::shared_ptr<BackupOpener>& opener) {
    const auto backup = std::make_shared<SharedToolBackup>(root, container, disk_places, opener);
    if (backup->index().is_embedded && !container.is_directory(root + "/shadow"))
        throw Error::refused("this backup is embedded: BACKUP wrote its data to another place",
                             "give the directory of the same name below the tool's object_disk_path")
            .in(root);
    std::vector<ToolBackupTable> tables;
    for (const ToolBackup::TableName& name : backup->index().tables) {
        ToolBackupTable table{.name = name.first + '.' + name.second,
                              .directory = root + "/shadow/" + escape_for_file_name(name.first) + '/' +
                                           escape_for_file_name(name.second)};
        try {
            const ToolBackup::Table& listed = backup->table(name);
            table.directory = backup->directory(listed);
            table.definition = stored_text(backup->index_path(listed), listed.index->query);
            table.mutations = listed.index->mutations;
            table.lost_archives = backup->lost_archives(listed);
            if (!listed.index->broken_parts.empty())
                table.fault = left_out_as_broken(listed.index->broken_parts).in(table.definition.path);
            for (const auto& disk : listed.index->disks) {
                const auto parts = std::make_shared<const ListedParts>(backup, name, disk.first);
                table.disks.push_back({disk.first, parts->directory(), Storage(parts)});
            }
        } catch (const Error& error) {
            table.fault = error;
        }
        if (table.fault || !table.disks.empty())
            tables.push_back(std::move(table));
    }
    return tables;
}

} // namespace parts
