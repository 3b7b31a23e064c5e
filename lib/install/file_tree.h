#pragma once

#include "formats/storage/storage.h"
#include "lib/build/directories.h"

#include <fcntl.h>

#include <map>

// Whole directories on the local file system: comparing, linking, moving and syncing them. Failures are output Errors.

namespace parts {

/// A descriptor to lock or sync through. A path that cannot be opened makes each method fail.
class OpenPath {
public:
    OpenPath() = default;
    explicit OpenPath(const std::string& path, int flags = O_RDONLY);
    explicit OpenPath(int descriptor) : descriptor_(descriptor) {}
    OpenPath(OpenPath&& other) noexcept;
    OpenPath& operator=(OpenPath&& other) noexcept;
    ~OpenPath();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
    /// `how` is as for flock(2).
    [[nodiscard]] bool lock(int how) const;

private:
    int descriptor_ = -1;
};

void sync_path(const std::string& path);
/// Syncs all that waits on the file system of `path`, which is quicker than thousands of directories one by one.
void sync_file_system(const std::string& path);

/// The directory and everything below it.
std::vector<std::string> list_tree(const std::string& directory);
/// Of the names and bytes of everything below a directory.
std::string hash_of_tree(const Storage& storage, const std::string& directory);

/// Fails rather than replace anything. Makes the directories that lead to `to`.
void move_path(const std::string& from, const std::string& to);
/// Gives a file this content in one step, and syncs it. It gets the owner of its directory.
void replace_file(const std::string& path, std::string_view content);

/// Makes `to` a tree of hard links to the files below `from`. It appears whole or not at all.
void link_tree(const std::string& from, const std::string& to);
/// The same for parts that a server is to own: the tree gets the owner of the directory that holds `to`, and a file
/// that cannot be linked under that owner is copied.
void adopt_tree(const std::string& from, const std::string& to);

bool share_file_system(const std::string& path, const std::string& other);
/// The path itself if it exists, else the nearest directory above it that does. Links are resolved.
std::string nearest_existing(std::string path);
/// Nothing where the file system reports no size, as some network ones do.
std::optional<uint64_t> free_space(const std::string& directory);
/// Throws unless each file system has room for what its directories are to get. They need not exist.
void require_space(const std::map<std::string, uint64_t>& bytes_by_directory);

} // namespace parts
