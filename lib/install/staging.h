#pragma once

#include "lib/install/file_tree.h"

namespace parts {

/// Where new parts are written.
enum class Destination : uint8_t {
    output, ///< A directory that other runs, on other hosts too, may be writing to.
    table,  ///< The table's own directory, under a TableLock. The parts get the directory's owner.
};

/// Whether a Staging on this host gave a directory this name. The name ends in a hash of its start and of the host's
/// name, so that neither a user's directory nor another host's is taken for one.
bool is_staging_name(std::string_view name);

/// Removes what killed runs left in a directory, which need not exist.
void remove_abandoned_stagings(const std::string& directory, Destination destination);

/// Keeps new parts in a tmp_parts_* directory until all are whole. That directory is locked while its run lives, so
/// that other runs leave it alone.
class Staging {
public:
    /// Creates `output` if it is missing.
    Staging(std::string output, bool sync, Destination destination = Destination::output);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    /// Removes whatever was not published.
    ~Staging();

    /// Scratch files may lie here, beside the parts.
    [[nodiscard]] const std::string& path() const { return directory_; }
    /// An empty directory for the part that is to have this name.
    std::string new_part(const std::string& name);
    /// A file that is published before the parts are.
    void add_file(const std::string& name, std::string_view content);

    /// Syncs the parts, and gives them to their owner.
    void seal() const;
    /// Seals the parts and gives them their names. A part that exists is never replaced: if it has the same bytes,
    /// as after an interrupted run, it counts as published, and otherwise this is an output Error.
    void publish();

private:
    std::string output_;
    bool sync_;
    Destination destination_;
    std::string directory_;
    OpenPath lock_;
    std::vector<std::string> files_, parts_;
};

} // namespace parts
