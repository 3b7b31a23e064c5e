#include "lib/install/file_tree.h"

#include "formats/base/hash.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <utility>

namespace parts {
namespace {

constexpr std::string_view unfinished_suffix = ".unfinished";

struct stat status_of(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        throw failed_to("look at the file", path);
    return status;
}

void rename_or_fail(const std::string& from, const std::string& to) {
    if (rename(from.c_str(), to.c_str()) != 0)
        throw failed_to("rename it to " + to, from);
}

using PlaceFile = std::function<void(const std::string& from, const std::string& to)>;

void mirror_directory(const std::string& from, const std::string& to, const PlaceFile& place_file) {
    make_directory(to);
    for (const DirectoryEntry& entry : list_directory(from)) {
        if (entry.is_directory)
            mirror_directory(from + '/' + entry.name, to + '/' + entry.name, place_file);
        else
            place_file(from + '/' + entry.name, to + '/' + entry.name);
    }
}

/// Returns where the mirror lies until it is given its name.
std::string mirror_beside(const std::string& from, const std::string& to, const PlaceFile& place_file) {
    std::string unfinished = to + std::string(unfinished_suffix);
    remove_directory(unfinished);
    mirror_directory(from, unfinished, place_file);
    return unfinished;
}

} // namespace

OpenPath::OpenPath(const std::string& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}

OpenPath::OpenPath(OpenPath&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

OpenPath& OpenPath::operator=(OpenPath&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
}

OpenPath::~OpenPath() {
    if (is_open())
        close(descriptor_);
}

bool OpenPath::lock(int how) const {
    return is_open() && flock(descriptor_, how) == 0;
}

void sync_path(const std::string& path) {
    if (const OpenPath opened(path); !opened.is_open() || fsync(opened.descriptor()) != 0)
        throw failed_to("sync", path);
}

void sync_file_system(const std::string& path) {
    if (const OpenPath opened(path); !opened.is_open() || syncfs(opened.descriptor()) != 0)
        throw failed_to("sync", path);
}

std::vector<std::string> list_tree(const std::string& directory) {
    std::vector<std::string> paths{directory};
    for (const DirectoryEntry& entry : list_directory(directory)) {
        const std::string path = directory + '/' + entry.name;
        for (std::string& below : entry.is_directory ? list_tree(path) : std::vector{path})
            paths.push_back(std::move(below));
    }
    return paths;
}

std::string hash_of_tree(const Storage& storage, const std::string& directory) {
    FileHasher hasher;
    for (const DirectoryEntry& entry : storage.list(directory)) {
        const std::string path = directory + '/' + entry.name;
        const uint64_t size = entry.is_directory ? 0 : storage.file_size(path).value_or(0);
        hasher.update(fmt::format("{}/{}/", entry.name, size));
        if (entry.is_directory)
            hasher.update(hash_of_tree(storage, path));
        else if (size != 0)
            storage.open(path)->read_in_chunks([&](std::string_view chunk) { hasher.update(chunk); });
    }
    return to_hex(hasher.hash());
}

void move_path(const std::string& from, const std::string& to) {
    if (struct stat taken{}; lstat(to.c_str(), &taken) == 0)
        throw failed_to("rename it to " + to, from, EEXIST);
    make_directories(parent_path(to));
    rename_or_fail(from, to);
}

void replace_file(const std::string& path, std::string_view content) {
    const std::string directory = parent_path(path);
    // A server clears away, and does not stumble over, a file that ends so in its metadata/.
    const std::string unfinished = path + ".tmp";
    remove_directory(unfinished);
    write_file(unfinished, content);
    give_to_owner_of(directory, {unfinished});
    sync_path(unfinished);
    rename_or_fail(unfinished, path);
    sync_path(directory);
}

void link_tree(const std::string& from, const std::string& to) {
    const auto link_file = [](const std::string& file, const std::string& target) {
        if (link(file.c_str(), target.c_str()) != 0)
            throw failed_to("make a hard link to it", file);
    };
    rename_or_fail(mirror_beside(from, to, link_file), to);
}

void adopt_tree(const std::string& from, const std::string& to) {
    const std::string parent = parent_path(to);
    const struct stat owner = status_of(parent);
    const auto adopt_file = [&](const std::string& file, const std::string& target) {
        const bool is_near = status_of(file).st_dev == owner.st_dev;
        if (is_near)
            give_to_owner_of(parent, {file});
        if (is_near && status_of(file).st_uid == owner.st_uid && link(real_path(file).c_str(), target.c_str()) == 0)
            return;
        OutputFile copy(target);
        InputFile(file).read_in_chunks([&](std::string_view chunk) { copy.append(chunk); });
        copy.close();
        give_to_owner_of(parent, {target});
    };
    const std::string unfinished = mirror_beside(from, to, adopt_file);
    for (const std::string& path : list_tree(unfinished))
        sync_path(path);
    rename_or_fail(unfinished, to);
}

bool share_file_system(const std::string& path, const std::string& other) {
    return status_of(path).st_dev == status_of(other).st_dev;
}

std::string nearest_existing(std::string path) {
    while (!path_exists(path))
        path = parent_path(path);
    return real_path(path);
}

std::optional<uint64_t> free_space(const std::string& directory) {
    struct statvfs space{};
    if (statvfs(directory.c_str(), &space) != 0 || space.f_blocks == 0)
        return std::nullopt;
    return uint64_t{space.f_bavail} * space.f_frsize;
}

void require_space(const std::map<std::string, uint64_t>& bytes_by_directory) {
    std::map<dev_t, uint64_t> needed;
    for (const auto& [directory, bytes] : bytes_by_directory) {
        const std::string existing = nearest_existing(directory);
        const uint64_t available = free_space(existing).value_or(UINT64_MAX);
        if (const uint64_t total = needed[status_of(existing).st_dev] += bytes; total > available)
            throw Error::output(
                fmt::format("the new parts may need {}, and {} is free", format_bytes(total), format_bytes(available)),
                "free some space, or do less at a time with --partition; if the parts will be smaller than their "
                "sources, add --no-space-check")
                .in(directory);
    }
}

} // namespace parts
