#pragma once

#include "formats/storage/file.h"

#include <optional>

namespace parts {

class FileSystem;

struct StorageTraits {
    bool is_backup = false;    ///< A backup or an archive.
    bool is_encrypted = false; ///< The files are encrypted at rest.
    bool is_in_bucket = false; ///< The bytes are objects of an object storage.
    /// Directories are those of the local file system, so that a shell command can move one.
    bool has_local_directories = true;
};

/// The files below a directory as their owner sees them: on the local file system, in a backup or an archive, in a
/// bucket, or encrypted. Paths are absolute, and go on below an archive as if it were a directory.
/// What is unavailable is an unreadable or refused Error, and never taken for missing.
/// Cheap to copy; threads may share one.
class Storage {
public:
    /// The local file system.
    Storage();
    explicit Storage(std::shared_ptr<const FileSystem> files) : files_(std::move(files)) {}

    /// Whether paths lead to the plain bytes on the local file system.
    [[nodiscard]] bool is_local() const;
    [[nodiscard]] StorageTraits traits() const;
    [[nodiscard]] const FileSystem& files() const { return *files_; }

    /// Reads none of the content yet.
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const;
    /// A whole file.
    [[nodiscard]] std::string read(const std::string& path) const;
    /// Gives the file's bytes the new local name `target`: by a hard link where that is possible, else by a copy.
    void link_or_copy(const std::string& path, const std::string& target) const;
    /// Sorted by name.
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const;
    [[nodiscard]] bool exists(const std::string& path) const;
    [[nodiscard]] bool is_directory(const std::string& path) const;
    /// The size of the bytes that can be read. Nothing if they are missing, or are not a file.
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const;
    /// The sizes of the files in a part's directory and in its projections, added up.
    [[nodiscard]] uint64_t directory_size(const std::string& directory) const;

private:
    std::shared_ptr<const FileSystem> files_;
};

/// A file, and where to read it.
struct StoredFile {
    std::string path; ///< Empty for no file.
    Storage storage;

    [[nodiscard]] std::string read() const { return storage.read(path); }
};

} // namespace parts
