#include "formats/storage/storage.h"

#include "formats/base/error.h"
#include "formats/storage/backup_index.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace parts {
namespace {

std::string_view path_below_root(const BackupIndex& backup, std::string_view path) {
    return path.substr(std::min(backup.root.size() + 1, path.size()));
}

/// What the listed paths inside `directory` start with.
std::string backup_prefix(const BackupIndex& backup, std::string_view directory) {
    const std::string_view inside = path_below_root(backup, directory);
    return inside.empty() ? "" : std::string(inside) + '/';
}

} // namespace

Storage Storage::of_backup(const std::string& root) {
    const std::string path = root + "/.backup";
    try {
        BackupIndex index = BackupIndex::parse(read_stored_file(path));
        index.root = root;
        Storage storage;
        storage.backup_ = std::make_shared<const BackupIndex>(std::move(index));
        return storage;
    } catch (const Error& error) {
        throw error.in(path);
    }
}

std::string Storage::locate(std::string path) const {
    if (!backup_)
        return path;
    const auto found = backup_->files.find(path_below_root(*backup_, path));
    if (found == backup_->files.end())
        return path;
    const BackupIndex::File& file = found->second;
    if (file.size == 0)
        return "/dev/null";
    return file.data_file.empty() ? path : backup_->root + '/' + file.data_file;
}

std::shared_ptr<const ReadableFile> Storage::open(const std::string& path) const {
    return std::make_shared<const InputFile>(locate(path));
}

std::string Storage::read(const std::string& path) const {
    return read_stored_file(locate(path));
}

void Storage::link_or_copy(const std::string& path, const std::string& target) const {
    // A backup's files are copied, because it keeps equal files as one and empty ones as none.
    if (!backup_ && link(real_path(path).c_str(), target.c_str()) == 0)
        return;
    OutputFile copy(target);
    open(path)->read_in_chunks([&](std::string_view chunk) { copy.append(chunk); });
}

std::vector<DirectoryEntry> Storage::list(const std::string& directory) const {
    if (!backup_)
        return list_directory(directory);
    const std::string prefix = backup_prefix(*backup_, directory);
    std::vector<DirectoryEntry> entries;
    for (auto file = backup_->files.lower_bound(prefix);
         file != backup_->files.end() && file->first.starts_with(prefix); ++file) {
        const std::string_view rest = std::string_view(file->first).substr(prefix.size());
        const std::string_view name = rest.substr(0, rest.find('/'));
        if (entries.empty() || entries.back().name != name)
            entries.push_back({std::string(name), name.size() < rest.size()});
    }
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
}

bool Storage::exists(const std::string& path) const {
    return backup_ ? backup_->files.contains(path_below_root(*backup_, path)) || is_directory(path) : path_exists(path);
}

bool Storage::is_directory(const std::string& path) const {
    if (!backup_)
        return parts::is_directory(path);
    const std::string prefix = backup_prefix(*backup_, path);
    const auto first = backup_->files.lower_bound(prefix);
    return first != backup_->files.end() && first->first.starts_with(prefix);
}

std::optional<uint64_t> Storage::file_size(const std::string& path) const {
    const std::string located = locate(path);
    if (located == "/dev/null")
        return 0;
    struct stat status{};
    if (stat(located.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return status.st_size;
}

uint64_t Storage::directory_size(const std::string& directory) const {
    uint64_t total = 0;
    for (const DirectoryEntry& entry : list(directory)) {
        const std::string path = directory + '/' + entry.name;
        // Parts nest only through projections. Going no further keeps a loop of symlinks from being followed.
        if (!entry.is_directory)
            total += file_size(path).value_or(0);
        else if (entry.name.ends_with("proj") && !directory.ends_with("proj"))
            total += directory_size(path);
    }
    return total;
}

} // namespace parts
