#include "lib/build/install/staging.h"

#include "formats/base/error.h"
#include "formats/base/hash.h"
#include "formats/base/workers.h"
#include "formats/storage/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

namespace parts {
namespace {

constexpr std::string_view staging_prefix = "tmp_parts_";
constexpr size_t random_digits = 8;
constexpr std::string_view lock_file = "/lock";

std::string signed_name(std::string_view start) {
    utsname host{};
    uname(&host);
    return fmt::format("{}_{:012x}", start, sip_hash64(std::string(start) + host.nodename) >> 16);
}

Error failed_to(const std::string& action, const std::string& path, int code = errno) {
    return Error::output("cannot " + action + ": " + std::generic_category().message(code)).in(path);
}

class OpenPath {
public:
    explicit OpenPath(const std::string& path, int flags = O_RDONLY)
        : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
    OpenPath(const OpenPath&) = delete;
    OpenPath& operator=(const OpenPath&) = delete;
    ~OpenPath() {
        if (descriptor_ >= 0)
            close(descriptor_);
    }

    [[nodiscard]] bool lock(int how) const { return descriptor_ >= 0 && flock(descriptor_, how) == 0; }
    [[nodiscard]] bool sync() const { return descriptor_ >= 0 && fsync(descriptor_) == 0; }
    int release() { return std::exchange(descriptor_, -1); }

private:
    int descriptor_;
};

void sync_path(const std::string& path) {
    if (const OpenPath opened(path); !opened.sync())
        throw failed_to("sync", path);
}

void list_tree(const std::string& directory, std::vector<std::string>& paths) {
    paths.push_back(directory);
    for (const DirectoryEntry& entry : list_directory(directory)) {
        if (entry.is_directory)
            list_tree(directory + "/" + entry.name, paths);
        else
            paths.push_back(directory + "/" + entry.name);
    }
}

bool same_bytes(const std::string& path, const std::string& other_path) {
    const InputFile file(path);
    const InputFile other(other_path);
    const uint64_t size = file.size();
    Bytes ours;
    Bytes theirs;
    bool same = size == other.size();
    for (uint64_t at = 0; same && at < size; at += ours.size()) {
        ours.resize(std::min<uint64_t>(size - at, 1 << 20));
        theirs.resize(ours.size());
        file.read(at, ours.data(), ours.size());
        other.read(at, theirs.data(), theirs.size());
        same = view(ours) == view(theirs);
    }
    return same;
}

bool same_tree(const std::string& ours, const std::string& theirs) {
    if (is_directory(ours) != is_directory(theirs))
        return false;
    if (!is_directory(ours))
        return same_bytes(ours, theirs);
    return std::ranges::equal(list_directory(ours), list_directory(theirs), [&](const auto& a, const auto& b) {
        return a.name == b.name && same_tree(ours + "/" + a.name, theirs + "/" + b.name);
    });
}

/// A hard link shares its owner with the input file, which must not change.
void give_to_owner_of(const std::string& directory, const std::vector<std::string>& paths) {
    struct stat owner{};
    if (stat(directory.c_str(), &owner) != 0 || owner.st_uid == geteuid() || geteuid() != 0)
        return;
    for (const std::string& path : paths) {
        struct stat file{};
        if (stat(path.c_str(), &file) != 0 ||
            ((S_ISDIR(file.st_mode) || file.st_nlink == 1) && chown(path.c_str(), owner.st_uid, owner.st_gid) != 0))
            throw failed_to("change the owner", path);
    }
}

void make_empty_directory(const std::string& path) {
    if (mkdir(path.c_str(), 0777) != 0)
        throw failed_to("create the directory", path);
}

/// NFS passes a lock on to other hosts only for a file that is open for writing.
bool is_abandoned(const std::string& staging) {
    const std::string lock = staging + std::string(lock_file);
    return !path_exists(lock) || OpenPath(lock, O_RDWR).lock(LOCK_EX | LOCK_NB);
}

void remove_abandoned(const std::string& output) {
    for (const DirectoryEntry& entry : list_directory(output))
        if (const std::string path = output + "/" + entry.name;
            entry.is_directory && is_staging_name(entry.name) && is_abandoned(path))
            remove_directory(path);
}

} // namespace

bool is_staging_name(std::string_view name) {
    return name.starts_with(staging_prefix) &&
           name == signed_name(name.substr(0, staging_prefix.size() + random_digits));
}

std::string make_directory(std::string path) {
    make_empty_directory(path);
    give_to_owner_of(parent_path(path), {path});
    return path;
}

void remove_directory(const std::string& path) {
    std::error_code failure;
    std::filesystem::remove_all(path, failure);
    if (failure && failure != std::errc::no_such_file_or_directory)
        throw failed_to("remove the directory", path, failure.value());
}

ScratchDirectory::ScratchDirectory(std::string path) : path_(make_directory(std::move(path))) {}

ScratchDirectory::~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

Staging::Staging(std::string output, bool sync, Owner owner) : output_(std::move(output)), sync_(sync), owner_(owner) {
    std::error_code failure;
    std::filesystem::create_directories(output_, failure);
    if (failure)
        throw failed_to("create the directory", output_, failure.value());
    // A run shares this lock from making its directory to locking that, and none clears up meanwhile.
    const OpenPath whole(output_);
    if (whole.lock(LOCK_EX | LOCK_NB))
        remove_abandoned(output_);
    if (!whole.lock(LOCK_SH))
        throw failed_to("lock the directory", output_);
    directory_ = output_ + "/" + signed_name(fmt::format("{}{:08x}", staging_prefix, std::random_device()()));
    make_empty_directory(directory_);
    if (owner_ == Owner::directory)
        give_to_owner_of(output_, {directory_});
    OpenPath own(directory_ + std::string(lock_file), O_RDWR | O_CREAT);
    if (!own.lock(LOCK_EX)) {
        const int code = errno;
        remove_directory(directory_);
        throw failed_to("lock the directory", directory_, code);
    }
    lock_ = own.release();
}

Staging::~Staging() {
    // NFS keeps a file that is removed while it is open, and with it the directory.
    close(lock_);
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
}

std::string Staging::new_part(const std::string& name) {
    names_.push_back(name);
    return make_directory(directory_ + "/" + name);
}

void Staging::publish() {
    const bool adopt_owner = owner_ == Owner::directory;
    const auto require_same = [&](const std::string& name) {
        if (!same_tree(directory_ + "/" + name, output_ + "/" + name))
            throw Error::output("a different part of this name already exists",
                                "move it away, or choose another --output directory")
                .in(output_ + "/" + name);
    };
    std::vector<std::string> paths;
    for (const std::string& name : names_) {
        if (path_exists(output_ + "/" + name))
            require_same(name);
        else if (sync_ || adopt_owner)
            list_tree(directory_ + "/" + name, paths);
    }
    if (adopt_owner)
        give_to_owner_of(output_, paths);
    if (sync_)
        parallel_for(paths.size(), [&](size_t i) { sync_path(paths[i]); });
    // Renaming never replaces a directory that holds anything.
    for (const std::string& name : names_) {
        if (rename((directory_ + "/" + name).c_str(), (output_ + "/" + name).c_str()) == 0)
            continue;
        if (errno != ENOTEMPTY && errno != EEXIST)
            throw failed_to("give the part its name", output_ + "/" + name);
        require_same(name);
    }
    if (sync_) {
        sync_path(output_);
        sync_path(output_ + "/..");
    }
}

} // namespace parts
