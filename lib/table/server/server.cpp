#include "lib/table/server/server.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "formats/storage/object/plain.h"
#include "formats/storage/object/stubs.h"
#include "lib/sql/parser.h"
#include "lib/table/server/config_files.h"

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

constexpr size_t max_wrapped_disks = 10;
/// A server names a disk that a definition leaves unnamed by a hash of its text.
constexpr std::string_view unnamed_disk_prefix = "__tmp_internal_";

Error unavailable_disk(const std::string& name, const std::string& reason) {
    return Error::refused("the disk " + quote(name) + " is unavailable: " + reason,
                          "say where it is with --disk " + name + "=PATH, or give the server's --config");
}

enum class FileLook : uint8_t { unclear, plain, stub, encrypted };

std::string start_of_file(const Storage& storage, const std::string& path) {
    const std::shared_ptr<const ReadableFile> file = storage.open(path);
    std::string start(std::min<uint64_t>(file->size(), 64), '\0');
    file->read(0, start.data(), start.size());
    return start;
}

FileLook look_of_file(const Storage& storage, const std::string& path) {
    const std::string start =
        try_or([&] { return storage.exists(path) ? start_of_file(storage, path) : ""; }, std::string());
    if (start == "0" || start == "1" || start.starts_with("checksums format"))
        return FileLook::plain;
    if (looks_like_stub(start))
        return FileLook::stub;
    return has_encryption_header(start) ? FileLook::encrypted : FileLook::unclear;
}

FileLook look_of_table(const Storage& storage, const std::string& directory, const std::vector<std::string>& parts) {
    FileLook look = look_of_file(storage, directory + "/format_version.txt");
    for (size_t i = 0; i < parts.size() && look == FileLook::unclear; ++i) {
        look = look_of_file(storage, parts[i] + "/checksums.txt");
        if (look == FileLook::unclear)
            look = look_of_file(storage, parts[i] + "/data.packed");
    }
    return look;
}

} // namespace

std::string resolved_path(const std::string& path) {
    std::error_code failure;
    const std::filesystem::path absolute = std::filesystem::absolute(path, failure);
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute, failure);
    std::string text = (failure ? absolute : resolved).lexically_normal().string();
    if (text.size() > 1 && text.back() == '/')
        text.pop_back();
    return text;
}

ServerView::ServerView(std::string root, std::string config_file, DiskPlaces places)
    : root_(std::move(root)), config_file_(std::move(config_file)), places_(std::move(places)) {
    try {
        if (!config_file_.empty())
            config_ = read_server_config(config_file_);
    } catch (const Error& error) {
        config_fault_ = error;
        config_file_.clear();
    }
    const std::string around_config =
        config_file_.ends_with(preprocessed_config) ? parent_path(parent_path(resolved_path(config_file_))) : "";
    for (const std::string& candidate : {place_of("default"), around_config, config_.root_path})
        if (root_.empty() && !candidate.empty() && is_directory(candidate + "/metadata"))
            root_ = resolved_path(candidate);
}

std::optional<std::vector<std::string>> ServerView::disks_of(const TableSettings& settings,
                                                             const std::string& table_path) {
    if (settings.disk.starts_with("disk(")) {
        const auto [declared, is_new] = declared_.try_emplace(settings.disk);
        if (is_new) {
            std::string unnamed = "disk" + std::to_string(declared_.size());
            if (!root_.empty() && !table_path.empty() && is_directory(root_ + "/disks"))
                for (const DirectoryEntry& entry : list_directory(root_ + "/disks"))
                    if (entry.name.starts_with(unnamed_disk_prefix) &&
                        is_directory(root_ + "/disks/" + entry.name + '/' + table_path))
                        unnamed = entry.name;
            declared->second = config_.declare_disk(*parse_expression(settings.disk), unnamed);
        }
        return std::vector{declared->second};
    }
    if (!settings.disk.empty())
        return std::vector{settings.disk};
    if (const auto policy = config_.policies.find(settings.storage_policy); policy != config_.policies.end())
        return policy->second;
    if (settings.storage_policy == "default")
        return std::vector<std::string>{"default"};
    return std::nullopt;
}

std::vector<std::string> ServerView::disk_names() const {
    std::vector<std::string> names;
    for (const auto& [name, disk] : config_.disks)
        if (disk.kind != DiskKind::cache && name != "default")
            names.insert(disk.kind == DiskKind::encrypted ? names.begin() : names.end(), name);
    for (const auto& [name, place] : places_)
        if (!config_.disks.contains(name) && name != "default" && !name.ends_with(".metadata"))
            names.push_back(name);
    names.emplace_back("default");
    return names;
}

const Disk& ServerView::disk(const std::string& name) {
    const auto [found, is_new] = disks_.try_emplace(name);
    try {
        if (is_new)
            found->second = open_disk(name, {}, 0);
    } catch (const Error& error) {
        found->second.why_unavailable = error;
    }
    found->second.name = name;
    return found->second;
}

const Disk* ServerView::disk_at(const std::string& disk_root) {
    if (disk_root == root_)
        return &disk("default");
    for (const std::string& name : disk_names())
        if (disk(name).root == disk_root)
            return &disk(name);
    return nullptr;
}

Storage ServerView::guess_storage(const std::string& directory, const std::vector<std::string>& parts, Storage stored,
                                  const std::string& disk_name) {
    FileLook look = look_of_table(stored, directory, parts);
    if (look == FileLook::stub) {
        stored = Storage(open_stubs(stored, directory, guess_bucket(directory, disk_name)));
        look = look_of_table(stored, directory, parts);
    }
    return look == FileLook::encrypted ? decrypt_storage(stored, config_.keys) : stored;
}

std::string ServerView::local_path(const std::string& stated) const {
    if (stated.empty() || root_.empty())
        return stated.starts_with('/') ? resolved_path(stated) : "";
    if (!stated.starts_with('/'))
        return resolved_path(root_ + '/' + stated);
    std::string old_root = config_.root_path;
    while (old_root.ends_with('/'))
        old_root.pop_back();
    const bool is_in_root = !old_root.empty() && is_within(stated, old_root);
    return resolved_path(is_in_root ? root_ + stated.substr(old_root.size()) : stated);
}

std::string ServerView::place_of(const std::string& name) const {
    const auto place = places_.find(name);
    return place == places_.end() ? "" : resolved_path(place->second);
}

/// Without a configuration, the directories themselves show a disk's kind.
DiskConfig ServerView::config_of(const std::string& name) const {
    if (const auto known = config_.disks.find(name); known != config_.disks.end())
        return known->second;
    if (name != "default" && is_directory(stubs_root(name, {})))
        return {.kind = DiskKind::stubs};
    return {.kind =
                places_.contains(name) && is_rewritable_disk(place_of(name)) ? DiskKind::rewritable : DiskKind::local};
}

std::string ServerView::stubs_root(const std::string& name, const DiskConfig& disk) const {
    if (std::string place = place_of(name + ".metadata"); !place.empty())
        return place;
    return local_path(disk.metadata_path.empty() ? "disks/" + name : disk.metadata_path);
}

Bucket ServerView::bucket_of(const std::string& name, const DiskConfig& disk, const std::string& place) const {
    return {name, place.empty() ? local_path(disk.path) : place, disk.key_prefix};
}

Bucket ServerView::guess_bucket(const std::string& directory, std::string disk_name) const {
    for (const std::string& name : disk_names())
        if (const std::string stubs = stubs_root(name, config_of(name)); !stubs.empty() && is_within(directory, stubs))
            disk_name = name;
    if (disk_name.empty() && !root_.empty() && is_within(directory, root_ + "/disks")) {
        const std::string_view below = path_below(directory, root_ + "/disks");
        disk_name = below.substr(0, below.find('/'));
    }
    if (disk_name.empty() && places_.size() == 1)
        disk_name = places_.begin()->first;
    return bucket_of(disk_name, config_of(disk_name), place_of(disk_name));
}

Disk ServerView::open_disk(const std::string& name, std::string place, size_t depth) const {
    const DiskConfig stated = config_of(name);
    if (places_.contains(name))
        place = place_of(name);
    if (stated.kind == DiskKind::unknown || depth > max_wrapped_disks)
        throw Error::refused("the disk " + quote(name) + " is of a kind that only a server can read");
    if (stated.kind == DiskKind::cache)
        return open_disk(stated.wrapped, place, depth + 1);
    if (stated.kind == DiskKind::encrypted) {
        Disk disk = open_disk(stated.wrapped, place, depth + 1);
        // The place given may be the wrapped disk's, or this one's own.
        if (const std::string own = resolved_path(disk.root + '/' + stated.path);
            place.empty() || disk.objects || is_directory(own))
            disk.root = own;
        disk.storage = decrypt_storage(disk.storage, config_.keys);
        return disk;
    }

    Disk disk{.reserved_bytes = stated.reserved_bytes};
    if (stated.kind == DiskKind::local) {
        disk.root = place.empty() ? local_path(stated.path) : place;
        if (name == "default" && !root_.empty())
            disk.root = root_;
    } else if (stated.kind == DiskKind::stubs) {
        disk.root = stubs_root(name, stated);
        disk.objects = open_stubs({}, disk.root, bucket_of(name, stated, place));
    } else {
        disk.objects = (stated.kind == DiskKind::plain ? open_plain : open_rewritable)(bucket_of(name, stated, place));
        disk.root = disk.objects->bucket().directory();
    }
    if (disk.root.empty())
        throw unavailable_disk(name, "nothing says where it is");
    if (disk.objects)
        disk.storage = Storage(disk.objects);
    disk.is_of_original = place.empty() && !is_within(disk.root, root_) && config_.root_path.starts_with('/') &&
                          is_directory(config_.root_path) && resolved_path(config_.root_path) != root_;
    return disk;
}

} // namespace parts
