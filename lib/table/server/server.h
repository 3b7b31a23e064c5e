#pragma once

#include "formats/storage/object/bucket.h"
#include "lib/schema/table_settings.h"
#include "lib/table/server/config.h"

namespace parts {

/// Where disks or their buckets are on this machine, by name. `<name>.metadata` places a disk's stubs.
using DiskPlaces = std::map<std::string, std::string>;

/// A server's disk, as this machine sees it.
struct Disk {
    std::string name;
    std::string root; ///< Holds `store/`, `data/` and `shadow/`.
    Storage storage;
    std::shared_ptr<const ObjectFiles> objects; ///< Null unless its bytes are in a bucket.
    uint64_t reserved_bytes = 0;
    /// The data root is a copy whose original is on this machine too, and this is the original's disk.
    bool is_of_original = false;
    std::optional<Error> why_unavailable;
};

/// What is known of the server that a table belongs to.
class ServerView {
public:
    /// `root` is the data root, and `config_file` the configuration; either may be empty. A configuration that cannot
    /// be used leaves a `config_fault`.
    ServerView(std::string root, std::string config_file, DiskPlaces places);

    /// The one given, else the configuration's if that is on this machine.
    [[nodiscard]] const std::string& root() const { return root_; }
    /// Empty if there is none in use.
    [[nodiscard]] const std::string& config_file() const { return config_file_; }
    [[nodiscard]] const ServerConfig& config() const { return config_; }
    [[nodiscard]] const std::optional<Error>& config_fault() const { return config_fault_; }

    /// The names of the disks that a table with these settings uses. Nothing if its policy is out of sight.
    /// `table_path` is its directory below a disk's root.
    std::optional<std::vector<std::string>> disks_of(const TableSettings& settings, const std::string& table_path);
    /// Those of the configuration and those that were placed. A disk that wraps another comes before it.
    [[nodiscard]] std::vector<std::string> disk_names() const;
    const Disk& disk(const std::string& name);
    /// The disk whose root is this directory; null if none is known.
    const Disk* disk_at(const std::string& disk_root);

    /// How to read a directory of parts whose disk is not known, going by what its files look like. `parts` are some
    /// of their directories, and `disk_name` may be empty.
    Storage guess_storage(const std::string& directory, const std::vector<std::string>& parts, Storage stored,
                          const std::string& disk_name);

private:
    /// A path of the server's machine, on this one.
    [[nodiscard]] std::string local_path(const std::string& stated) const;
    [[nodiscard]] DiskConfig config_of(const std::string& name) const;
    /// `place` comes from a disk that wraps this one, and may be empty.
    [[nodiscard]] Disk open_disk(const std::string& name, std::string place, size_t depth) const;
    [[nodiscard]] Bucket bucket_of(const std::string& name, const DiskConfig& disk, const std::string& place) const;
    [[nodiscard]] Bucket guess_bucket(const std::string& directory, std::string disk_name) const;
    [[nodiscard]] std::string stubs_root(const std::string& name, const DiskConfig& disk) const;
    [[nodiscard]] std::string place_of(const std::string& name) const;

    std::string root_;
    std::string config_file_;
    DiskPlaces places_;
    ServerConfig config_;
    std::optional<Error> config_fault_;
    std::map<std::string, std::string> declared_; ///< Disks' names by their `disk(...)`.
    std::map<std::string, Disk> disks_;
};

/// Absolute, with the links resolved as far as the path exists.
std::string resolved_path(const std::string& path);

} // namespace parts
