#include "lib/inspect/disk_usage.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

namespace parts {

DiskUsage::Group DiskUsage::add_group(const std::vector<std::string>& paths) {
    const Group group = unlinked_bytes_.size();
    unlinked_bytes_.push_back(0);
    for (const std::string& path : paths)
        groups_.emplace(path, group);
    return group;
}

void DiskUsage::walk(const std::string& path, Group group) {
    constexpr uint64_t stat_block_bytes = 512;
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) {
        // A running server removes parts all the time.
        if (errno != ENOENT)
            unreadable_.push_back(path);
        return;
    }
    if (const auto own = groups_.find(path); own != groups_.end())
        group = own->second;
    const uint64_t bytes = static_cast<uint64_t>(status.st_blocks) * stat_block_bytes;
    if (!S_ISDIR(status.st_mode) && status.st_nlink > 1) {
        const auto [file, is_new] =
            linked_.try_emplace({status.st_dev, status.st_ino}, LinkedFile{bytes, status.st_nlink});
        file->second.holders.push_back(group);
        file->second.links_unseen -= std::min<uint64_t>(file->second.links_unseen, 1);
        total_bytes_ += is_new ? bytes : 0;
        return;
    }
    unlinked_bytes_[group] += bytes;
    total_bytes_ += bytes;
    if (!S_ISDIR(status.st_mode))
        return;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(path, failure), end; !failure && entry != end;
         entry.increment(failure))
        if (entry->path().filename() != "lost+found")
            walk(entry->path().string(), group);
    if (failure && failure != std::errc::no_such_file_or_directory)
        unreadable_.push_back(path);
}

void DiskUsage::measure(const std::vector<std::string>& roots) {
    for (const std::string& root : roots)
        walk(root, elsewhere);
    for (auto& [inode, file] : linked_) {
        if (file.links_unseen != 0)
            file.holders.push_back(elsewhere);
        std::ranges::sort(file.holders);
        file.holders.erase(std::ranges::unique(file.holders).begin(), file.holders.end());
        holdings_[file.holders] += file.bytes;
    }
    linked_.clear();
    for (const Holding& holding : holdings_)
        for (const Group holder : holding.first)
            holdings_of_.emplace(holder, &holding);
}

FreedBytes DiskUsage::removing(const std::set<Group>& groups, const std::set<Group>& gone) const {
    FreedBytes bytes;
    std::set<const Holding*> counted;
    const auto is_removed = [&](Group holder) { return groups.contains(holder) || gone.contains(holder); };
    for (const Group group : groups) {
        bytes.freed += unlinked_bytes_[group];
        for (auto [entry, last] = holdings_of_.equal_range(group); entry != last; ++entry) {
            const auto& [holders, held_bytes] = *entry->second;
            if (!counted.insert(entry->second).second)
                continue;
            (std::ranges::all_of(holders, is_removed) ? bytes.freed : bytes.linked) += held_bytes;
            for (const Group holder : holders)
                if (!is_removed(holder))
                    bytes.linked_by[holder] += held_bytes;
        }
    }
    return bytes;
}

} // namespace parts
