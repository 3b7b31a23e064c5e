#pragma once

#include "formats/io/file.h"

#include <optional>

namespace parts {

/// The files below a directory as their owner sees them. That is the file system itself, except in an unpacked
/// BACKUP: it stores equal files once and empty files not at all, and its `.backup` file lists what belongs where.
/// Cheap to copy; threads may share one.
class Storage {
public:
    /// The file system.
    Storage() = default;
    /// `root` is the real path of a directory that holds `.backup`. Paths given later start with it.
    static Storage of_backup(const std::string& root);

    [[nodiscard]] bool is_backup() const { return backup_ != nullptr; }
    /// Where the bytes of a file are; /dev/null for an empty file of a backup.
    [[nodiscard]] std::string locate(std::string path) const;
    /// Sorted by name.
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const;
    [[nodiscard]] bool exists(const std::string& path) const;
    [[nodiscard]] bool is_directory(const std::string& path) const;
    /// The size of the bytes on disk. Nothing if they are missing, or are not a file.
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const;
    /// The sizes of the files in a part's directory and in its projections, added up.
    [[nodiscard]] uint64_t directory_size(const std::string& directory) const;

private:
    std::shared_ptr<const struct BackupIndex> backup_;
};

} // namespace parts
