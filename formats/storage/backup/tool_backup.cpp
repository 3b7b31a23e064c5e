#include "formats/storage/backup/tool_backup.h"

#include "formats/base/quoting.h"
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
               std::shared_ptr<BackupShelf> shelf)
        : root_(std::move(root)), container_(std::move(container)), disk_places_(std::move(disk_places)),
          shelf_(std::move(shelf)), index_(read_tool_index<ToolBackupIndex>(root_ + "/metadata.json", container_)) {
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
    [[nodiscard]] BackupShelf& shelf() const { return *shelf_; }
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
        const std::string home = directory(listed) + '/' + disk;
        if (container_.is_directory(home + '/' + part))
            return {{home + '/' + part, container_}};
        const std::string on_disk = directory_on_disk(listed, disk);
        if (is_directory(on_disk + '/' + part))
            return {{on_disk + '/' + part}};
        if (listed.index->disks.at(disk).parts.at(part))
            return holders_in_base(name, part, chain);
        std::vector<PartHolder> archives = archives_of(listed, disk, part);
        const bool is_in_sight = disk == "default" || listed.index->disks.at(disk).has_archives ||
                                 container_.is_directory(home) || is_directory(on_disk);
        if (archives.empty() && !is_in_sight)
            throw Error::refused("the backup's share on the disk " + quote(disk) + " is out of reach",
                                 "say where the disk is with --disk " + disk + "=PATH")
                .in(home);
        return archives;
    }

private:
    [[nodiscard]] std::vector<DirectoryEntry> entries_of(const std::string& directory) const {
        return container_.is_directory(directory) ? container_.list(directory) : std::vector<DirectoryEntry>();
    }

    /// On the server, each disk keeps its own parts. The default disk's are in this very directory.
    [[nodiscard]] std::string directory_on_disk(const Table& table, const std::string& disk) const {
        const auto& places = disk_places_.contains(disk) ? disk_places_ : index_.disks;
        const auto place = places.find(disk);
        if (place == places.end() || disk == "default")
            return directory(table) + '/' + disk;
        return place->second + "/backup/" + base_name(root_) + "/shadow/" + table.stem + '/' + disk;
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
            if (!container_.is_local() || holder.path.ends_with(".br") || holder.path.ends_with(".sz"))
                throw Error::refused("an archive inside another, or in brotli or snappy, cannot be read",
                                     "unpack it first")
                    .in(holder.path);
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
        for (const std::string& place : shelf_->places_of_base(root_, index_.required_backup)) {
            if (!is_tool_backup(place, {}))
                continue;
            auto candidate = std::make_unique<ToolBackup>(place, Storage(), disk_places_, shelf_);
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
    std::shared_ptr<BackupShelf> shelf_;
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
        const Storage archive = backup_->shelf().archive_at(path);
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
    return container.file_size(directory + "/metadata.json") &&
           (container.is_directory(directory + "/metadata") || container.is_directory(directory + "/shadow"));
}

std::vector<ToolBackupTable> open_tool_backup(const std::string& root, const Storage& container,
                                              const std::map<std::string, std::string>& disk_places,
                                              const std::shared_ptr<BackupShelf>& shelf) {
    const auto backup = std::make_shared<SharedToolBackup>(root, container, disk_places, shelf);
    std::vector<ToolBackupTable> tables;
    for (const ToolBackup::TableName& name : backup->index().tables) {
        ToolBackupTable table{.name = name.first + '.' + name.second,
                              .directory = root + "/shadow/" + escape_for_file_name(name.first) + '/' +
                                           escape_for_file_name(name.second)};
        try {
            const ToolBackup::Table& listed = backup->table(name);
            table.directory = backup->directory(listed);
            table.definition = stored_text(backup->index_path(listed), listed.index->query);
            table.has_mutations = listed.index->has_mutations;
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
