#pragma once

#include <string>
#include <vector>

namespace parts {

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

/// Makes a directory whose parent exists, and returns its path.
std::string make_directory(std::string path);
void remove_directory(const std::string& path);

/// Keeps new parts in a tmp_parts_* directory until all are whole. That directory is locked while its run lives:
/// other runs leave it alone, and remove it once the run has died.
class Staging {
public:
    /// Creates `output` if it is missing.
    Staging(std::string output, bool sync);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    /// Removes whatever was not published.
    ~Staging();

    /// An empty directory for the part that is to have this name.
    std::string new_part(const std::string& name);
    /// Syncs the parts and gives them their names. A part that exists is never replaced: if it has the same bytes,
    /// as after an interrupted run, it counts as published, and otherwise this is an output Error.
    /// With `adopt_owner`, the files go to the owner of the output directory, so that a server can use them.
    void publish(bool adopt_owner = false);

private:
    std::string output_;
    bool sync_;
    std::string directory_;
    int lock_ = -1;
    std::vector<std::string> names_;
};

} // namespace parts
