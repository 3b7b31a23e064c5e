#pragma once

#include "lib/inspect/disk_usage.h"
#include "lib/inspect/remedy.h"

namespace parts {

/// Something in a data root that takes space and that no query needs.
struct Reclaimable {
    std::string kind;  ///< For programs: "freeze".
    std::string table; ///< Empty if it belongs to none.
    std::string title;
    std::string loss;               ///< What is gone for good with it.
    std::vector<std::string> paths; ///< Empty for rows, which a merge removes.
    Remedy remedy;
    uint64_t freed_bytes = 0;
    uint64_t linked_bytes = 0; ///< Its own too, but kept by hard links.
    std::string linked_by;     ///< What has the most of those links.
    bool is_estimate = false;
};

struct DataRootSpace {
    std::string path;
    uint64_t total_bytes = 0;       ///< On all its local disks.
    uint64_t active_bytes = 0;      ///< In the active parts of its tables, without the system logs.
    uint64_t reclaimable_bytes = 0; ///< By removing all of `reclaimable`, which also frees the files that they share.
    std::vector<Reclaimable> reclaimable; ///< The largest first.
    std::vector<std::string> unmeasured;  ///< Disks and directories.
};

class ReclaimableSearch;

/// Gathers what can be freed, table by table, in the data roots that the user gave whole.
class DataRootSearches {
public:
    /// `options` outlive this object.
    explicit DataRootSearches(const RepeatedOptions& options);
    ~DataRootSearches();

    /// Passes over a table that was given by itself.
    void add(const TableOverview& overview);
    /// Walks the disks.
    std::vector<DataRootSpace> finish();

private:
    const RepeatedOptions& options_;
    std::map<std::string, std::unique_ptr<ReclaimableSearch>> searches_;
};

} // namespace parts
