#include "formats/storage/backup/embedded_upload.h"

#include "formats/base/quoting.h"
#include "formats/storage/archive/archive.h"
#include "formats/storage/file_system.h"

#include <mutex>

namespace parts {
namespace {

class UploadedFiles final : public FileSystem {
public:
    UploadedFiles(std::string root, Storage container, std::shared_ptr<UnpackedBytes> unpacked)
        : root_(std::move(root)), container_(std::move(container)), unpacked_(std::move(unpacked)) {}

    [[nodiscard]] StorageTraits traits() const override { return {.is_backup = true, .has_local_directories = false}; }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return container_.list(directory);
    }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
        const StoredFile file = find(path);
        return file.storage.files().kind_of(file.path);
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const StoredFile file = find(path);
        return file.storage.file_size(file.path);
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        const StoredFile file = find(path);
        return file.storage.open(file.path);
    }
    void expect_reading(const std::string& path) const override {
        const StoredFile file = find(path);
        file.storage.files().expect_reading(file.path);
    }

private:
    /// Paths of a table's directories and archives, by the part that an archive is named for, or else by "".
    using Holders = std::multimap<std::string, std::string, std::less<>>;

    /// The tool escapes other characters than the server does. Empty if there is none.
    [[nodiscard]] std::string child_named(const std::string& directory, std::string_view escaped) const {
        if (!directory.empty() && container_.is_directory(directory))
            for (const DirectoryEntry& entry : container_.list(directory))
                if (unescape_file_name(entry.name) == unescape_file_name(escaped))
                    return directory + '/' + entry.name;
        return {};
    }

    /// `table` is `[shards/N/replicas/M/]data/<database>/<table>`. Archives are `<disk>_<part>` or `<disk>_<number>`.
    [[nodiscard]] const Holders& holders_of(const std::string& table) const {
        if (const auto known = tables_.find(table); known != tables_.end())
            return known->second;
        Holders holders;
        const std::string database = parent_path(table);
        for (const std::string& top : {parent_path(parent_path(database)), root_}) {
            const std::string uploaded =
                child_named(child_named(top + "/shadow", base_name(database)), base_name(table));
            if (uploaded.empty() || !holders.empty())
                continue;
            for (const DirectoryEntry& entry : container_.list(uploaded)) {
                const std::string path = uploaded + '/' + entry.name;
                const std::string stem = unescape_file_name(entry.name.substr(0, entry.name.find('.')));
                // A disk's name may have underscores too, so any ending may be the part's name.
                size_t endings = 0;
                for (size_t at = 0; !entry.is_directory && (at = stem.find('_', at + 1)) != std::string::npos;
                     ++endings)
                    holders.emplace(stem.substr(at + 1), path);
                constexpr size_t least_fields_of_part_name = 4;
                if (endings < least_fields_of_part_name)
                    holders.emplace("", path);
            }
        }
        return tables_[table] = std::move(holders);
    }

    [[nodiscard]] StoredFile find(const std::string& path) const {
        const size_t data = path.find("/data/", root_.size());
        if (data == std::string::npos || container_.exists(path))
            return {path, container_};
        std::string table = path;
        while (table.size() > data && parent_path(parent_path(parent_path(table))).size() > data)
            table = parent_path(table);
        const std::string_view within = path_below(path, table);
        const std::lock_guard lock(mutex_);
        const Holders& holders = holders_of(table);
        for (const std::string_view name : {within.substr(0, within.find('/')), std::string_view()})
            for (auto [holder, end] = holders.equal_range(name); holder != end; ++holder)
                if (StoredFile file{holder->second + '/' + std::string(within), storage_of(holder->second)};
                    file.storage.exists(file.path))
                    return file;
        return {path, container_};
    }

    [[nodiscard]] Storage storage_of(const std::string& holder) const {
        if (container_.is_directory(holder))
            return container_;
        require_readable_archive(holder, container_);
        const auto known = archives_.find(holder);
        return known != archives_.end() ? known->second : archives_[holder] = open_archive(holder, unpacked_);
    }

    std::string root_;
    Storage container_;
    std::shared_ptr<UnpackedBytes> unpacked_;
    mutable std::mutex mutex_;
    mutable std::map<std::string, Holders> tables_;
    mutable std::map<std::string, Storage> archives_;
};

} // namespace

Storage with_uploaded_files(const std::string& root, const Storage& container,
                            std::shared_ptr<UnpackedBytes> unpacked) {
    if (!container.exists(root + "/metadata.json"))
        return container;
    return Storage(std::make_shared<const UploadedFiles>(root, container, std::move(unpacked)));
}

} // namespace parts
