#pragma once

#include "formats/base/error.h"

#include <cerrno>
#include <vector>

namespace parts {

/// An output Error for a system call on `path` that has just failed.
Error failed_to(const std::string& action, const std::string& path, int code = errno);

/// Where root runs, gives these to the owner of `directory`. A file with another hard link is passed over, since it
/// shares its owner with an input file.
void give_to_owner_of(const std::string& directory, const std::vector<std::string>& paths);

/// Makes a directory whose parent exists, and returns its path. It gets the parent's owner where root makes it: a
/// server does not load a table in which a killed run left a directory that it cannot clear.
std::string make_directory(std::string path);
/// The same for a directory that may exist, or whose parents may not.
std::string make_directories(std::string path);
void remove_directory(const std::string& path);

/// A directory that is made now and removed, with all in it, when this object goes.
class ScratchDirectory {
public:
    explicit ScratchDirectory(std::string path);
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory();

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

} // namespace parts
