#pragma once

#include "formats/storage/backup/backup.h"

namespace parts {

class UnpackedBytes;

/// Opens archives and backups, each once, and finds the bases of incremental ones. Threads may share it.
class BackupOpener {
public:
    /// `base_places` are searched for bases: each may be one, or a directory that holds some.
    BackupOpener(std::vector<std::string> base_places, EncryptionKeys keys);

    /// `path` is the real path of a local file.
    Storage archive_at(const std::string& path);
    /// `root` is a directory of `container` that holds `.backup`. A base that is unavailable is an unreadable Error.
    std::shared_ptr<const Backup> backup_at(const std::string& root, const Storage& container);
    /// The real paths at which the base of the backup `root` may lie, given the path that it once had.
    [[nodiscard]] std::vector<std::string> places_of_base(const std::string& root, const std::string& old_path) const;

private:
    struct Listed {
        std::shared_ptr<const BackupIndex> index;
        std::shared_ptr<const Backup> backup;
    };
    struct OpenedArchive {
        std::mutex opening;
        std::optional<Storage> storage;
    };

    Listed& listed_at(const std::string& root, const Storage& container);
    std::shared_ptr<const Backup> open_chain(const std::string& root, const Storage& container, size_t length);
    std::shared_ptr<const Backup> open_base(const std::string& root, const BackupIndex& index, size_t length);

    std::vector<std::string> base_places_;
    EncryptionKeys keys_;
    std::shared_ptr<UnpackedBytes> unpacked_;
    std::mutex archives_mutex_;
    std::map<std::string, OpenedArchive> archives_;
    std::mutex backups_mutex_;
    std::map<std::string, Listed> backups_;
};

bool holds_backup_index(const std::string& directory, const Storage& storage);

} // namespace parts
