#include "lib/install/staging.h"

#include "formats/base/hash.h"
#include "formats/base/workers.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <filesystem>
#include <random>

namespace parts {
namespace {

constexpr std::string_view staging_prefix = "tmp_parts_";
constexpr size_t random_digits = 8;
constexpr size_t signature_digits = 12;
constexpr std::string_view lock_file = "/lock";

std::string signed_name(std::string_view start) {
    utsname host{};
    uname(&host);
    return fmt::format("{}_{:012x}", start, sip_hash64(std::string(start) + host.nodename) >> 16);
}

bool is_staging_name_of_any_host(std::string_view name) {
    return name.starts_with(staging_prefix) &&
           name.size() == staging_prefix.size() + random_digits + 1 + signature_digits &&
           name.find_first_not_of("0123456789abcdef_", staging_prefix.size()) == name.npos;
}

/// NFS passes a lock on to other hosts only for a file that is open for writing.
bool is_abandoned(const std::string& staging) {
    const std::string lock = staging + std::string(lock_file);
    return !path_exists(lock) || OpenPath(lock, O_RDWR).lock(LOCK_EX | LOCK_NB);
}

} // namespace

bool is_staging_name(std::string_view name) {
    return name.starts_with(staging_prefix) &&
           name == signed_name(name.substr(0, staging_prefix.size() + random_digits));
}

void remove_abandoned_stagings(const std::string& directory, Destination destination) {
    const bool is_table = destination == Destination::table;
    const OpenPath whole(directory, O_RDONLY | O_DIRECTORY);
    if (!is_table && !whole.lock(LOCK_EX | LOCK_NB))
        return;
    // A container has another host name at each start, and the table's lock keeps every other run out.
    const auto is_ours = is_table ? is_staging_name_of_any_host : is_staging_name;
    for (const DirectoryEntry& entry : list_directory(directory))
        if (const std::string path = directory + '/' + entry.name;
            entry.is_directory && is_ours(entry.name) && is_abandoned(path))
            remove_directory(path);
}

Staging::Staging(std::string output, bool sync, Destination destination)
    : output_(std::move(output)), sync_(sync), destination_(destination) {
    std::error_code failure;
    std::filesystem::create_directories(output_, failure);
    if (failure)
        throw failed_to("create the directory", output_, failure.value());
    // A run shares this lock from making its directory to locking that, and none clears up meanwhile.
    const OpenPath whole(output_);
    if (destination_ == Destination::output && !whole.lock(LOCK_SH))
        throw failed_to("lock the directory", output_);
    directory_ = output_ + '/' + signed_name(fmt::format("{}{:08x}", staging_prefix, std::random_device()()));
    if (mkdir(directory_.c_str(), 0777) != 0)
        throw failed_to("create the directory", directory_);
    if (destination_ == Destination::table)
        give_to_owner_of(output_, {directory_});
    lock_ = OpenPath(directory_ + std::string(lock_file), O_RDWR | O_CREAT);
    if (!lock_.lock(LOCK_EX)) {
        const int code = errno;
        remove_directory(directory_);
        throw failed_to("lock the directory", directory_, code);
    }
    give_to_owner_of(directory_, {directory_ + std::string(lock_file)});
}

Staging::~Staging() {
    // NFS keeps a file that is removed while it is open, and with it the directory.
    lock_ = {};
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
}

std::string Staging::new_part(const std::string& name) {
    parts_.push_back(name);
    return make_directory(directory_ + '/' + name);
}

void Staging::add_file(const std::string& name, std::string_view content) {
    write_file(directory_ + '/' + name, content);
    files_.push_back(name);
}

void Staging::seal() const {
    if (!sync_ && destination_ == Destination::output)
        return;
    std::vector<std::string> paths;
    for (const std::string& name : files_)
        paths.push_back(directory_ + '/' + name);
    for (const std::string& name : parts_)
        std::ranges::move(list_tree(directory_ + '/' + name), std::back_inserter(paths));
    if (destination_ == Destination::table)
        give_to_owner_of(output_, paths);
    if (sync_)
        parallel_for(paths.size(), [&](size_t i) { sync_path(paths[i]); });
}

void Staging::publish() {
    const auto require_same = [&](const std::string& name) {
        const std::string theirs = output_ + '/' + name;
        if (!is_directory(theirs) || hash_of_tree({}, directory_ + '/' + name) != hash_of_tree({}, theirs))
            throw Error::output("a different part of this name already exists",
                                "move it away, or choose another --output directory")
                .in(theirs);
    };
    for (const std::string& name : parts_)
        if (path_exists(output_ + '/' + name))
            require_same(name);
    seal();
    std::vector<std::string> names = files_;
    names.insert(names.end(), parts_.begin(), parts_.end());
    // Renaming never replaces a directory that holds anything.
    for (const std::string& name : names) {
        if (rename((directory_ + '/' + name).c_str(), (output_ + '/' + name).c_str()) == 0)
            continue;
        if (errno != ENOTEMPTY && errno != EEXIST)
            throw failed_to("give the part its name", output_ + '/' + name);
        require_same(name);
    }
    if (sync_) {
        sync_path(output_);
        sync_path(output_ + "/..");
    }
}

} // namespace parts
