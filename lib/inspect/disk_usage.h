#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace parts {

/// Bytes as the file system allocates them, and as du counts them.
struct FreedBytes {
    uint64_t freed = 0;                   ///< By removing the paths.
    uint64_t linked = 0;                  ///< Below them too, but kept by a hard link elsewhere.
    std::map<size_t, uint64_t> linked_by; ///< The same by the other groups that have such links.
};

/// What removing some directories would free, with each file counted once however many hard links it has.
class DiskUsage {
public:
    /// Stands for paths that are removed together.
    using Group = size_t;

    /// No path of one group lies below a path of another.
    Group add_group(const std::vector<std::string>& paths);
    /// Walks these local directories, after all groups have been added. Follows no symlink.
    void measure(const std::vector<std::string>& roots);

    [[nodiscard]] uint64_t total_bytes() const { return total_bytes_; }
    /// Of `groups`, if `gone` are removed as well.
    [[nodiscard]] FreedBytes removing(const std::set<Group>& groups, const std::set<Group>& gone = {}) const;
    /// Their files are left out of all figures.
    [[nodiscard]] const std::vector<std::string>& unreadable_paths() const { return unreadable_; }

private:
    /// Holds the links that lie in no group, or outside the roots.
    static constexpr Group elsewhere = 0;

    struct LinkedFile {
        uint64_t bytes = 0;
        uint64_t links_unseen = 0;
        std::vector<Group> holders;
    };
    /// The bytes of the files that have their links in exactly these groups.
    using Holding = std::pair<const std::vector<Group>, uint64_t>;

    void walk(const std::string& path, Group group);

    std::map<std::string, Group> groups_;
    std::vector<uint64_t> unlinked_bytes_{0};                    ///< By group.
    std::map<std::pair<uint64_t, uint64_t>, LinkedFile> linked_; ///< By device and inode, during the walk.
    std::map<std::vector<Group>, uint64_t> holdings_;
    std::multimap<Group, const Holding*> holdings_of_;
    uint64_t total_bytes_ = 0;
    std::vector<std::string> unreadable_;
};

} // namespace parts
