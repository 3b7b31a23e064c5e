#pragma once

#include <cstdint>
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

/// Makes a directory whose parent exists, and returns its path. It gets the parent's owner where root makes it: a
/// server does not load a table in which a killed run left a directory that it cannot clear.
std::string make_directory(std::string path);
void remove_directory(const std::string& path);

/// Who is to own new parts.
enum class Owner : uint8_t {
    user,
    directory, ///< The owner of the output directory, so that a server can use what root wrote.
};

/// Whether a Staging on this host gave a directory this name. The name ends in a hash of its start and of the host's
/// name, so that neither a user's directory nor another host's is taken for one.
bool is_staging_name(std::string_view name);

/// Keeps new parts in a tmp_parts_* directory until all are whole. That directory is locked while its run lives:
/// other runs leave it alone, and those on the same host remove it once the run has died.
class Staging {
public:
    /// Creates `output` if it is missing.
    Staging(std::string output, bool sync, Owner owner = Owner::user);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    /// Removes whatever was not published.
    ~Staging();

    /// Scratch files may lie here, beside the parts.
    [[nodiscard]] const std::string& path() const { return directory_; }
    /// An empty directory for the part that is to have this name.
    std::string new_part(const std::string& name);
    /// Syncs the parts and gives them their names. A part that exists is never replaced: if it has the same bytes,
    /// as after an interrupted run, it counts as published, and otherwise this is an output Error.
    void publish();

private:
    std::string output_;
    bool sync_;
    Owner owner_;
    std::string directory_;
    int lock_ = -1;
    std::vector<std::string> names_;
};

} // namespace parts
