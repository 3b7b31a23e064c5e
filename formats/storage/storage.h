#pragma once

#include "formats/storage/file.h"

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
    /// Reads nothing yet.
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const;
    /// A whole file.
    [[nodiscard]] std::string read(const std::string& path) const;
    /// Gives the file's bytes the new local name `target`: by a hard link where that is possible, else by a copy.
    void link_or_copy(const std::string& path, const std::string& target) const;
    /// Sorted by name.
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const;
    [[nodiscard]] bool exists(const std::string& path) const;
    [[nodiscard]] bool is_directory(const std::string& path) const;
    /// The size of the bytes on disk. Nothing if they are missing, or are not a file.
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const;
    /// The sizes of the files in a part's directory and in its projections, added up.
    [[nodiscard]] uint64_t directory_size(const std::string& directory) const;

private:
    [[nodiscard]] std::string locate(std::string path) const;

    std::shared_ptr<const struct BackupIndex> backup_;
};

/// A file, and where to read it.
struct StoredFile {
    std::string path; ///< Empty for no file.
    Storage storage;

    [[nodiscard]] std::string read() const { return storage.read(path); }
};

} // namespace parts
