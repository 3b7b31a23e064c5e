#include "formats/storage/backup/backup_opener.h"

#include "formats/base/quoting.h"
#include "formats/storage/archive/archive.h"
#include "formats/storage/archive/unpacked_bytes.h"
#include "formats/storage/backup/embedded_upload.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t max_backup_chain = 1000;

} // namespace

BackupOpener::BackupOpener(std::vector<std::string> base_places, EncryptionKeys keys)
    : base_places_(std::move(base_places)), keys_(std::move(keys)), unpacked_(std::make_shared<UnpackedBytes>()) {
    for (std::string& place : base_places_)
        place = real_path(place);
}

Storage BackupOpener::archive_at(const std::string& path) {
    std::unique_lock lock(archives_mutex_);
    OpenedArchive& opened = archives_[path];
    lock.unlock();
    const std::lock_guard opening(opened.opening);
    if (!opened.storage)
        opened.storage = open_archive(path, unpacked_);
    return *opened.storage;
}

std::shared_ptr<const Backup> BackupOpener::backup_at(const std::string& root, const Storage& container) {
    const std::lock_guard lock(backups_mutex_);
    return open_chain(root, container, 1);
}

std::vector<std::string> BackupOpener::places_of_base(const std::string& root, const std::string& old_path) const {
    std::vector<std::string> places;
    const auto add = [&](const std::string& path) {
        if (path_exists(path) && real_path(path) != root && std::ranges::count(places, real_path(path)) == 0)
            places.push_back(real_path(path));
    };
    const std::string name = base_name(old_path);
    for (const std::string& place : base_places_) {
        if (is_plain_file_name(name))
            add(place + '/' + name);
        add(place);
    }
    // Backups are usually moved together, and may lie in a directory for each day.
    std::string ending = name;
    std::string rest = parent_path(old_path);
    for (std::string top = parent_path(root); is_plain_relative_path(ending); top = parent_path(top)) {
        add(top + '/' + ending);
        ending = base_name(rest) + '/' + ending;
        rest = parent_path(rest);
    }
    if (old_path.starts_with('/'))
        add(old_path);
    return places;
}

BackupOpener::Listed& BackupOpener::listed_at(const std::string& root, const Storage& container) {
    Listed& listed = backups_[root];
    const std::string path = root + '/' + std::string(backup_index_file);
    try {
        if (!listed.index)
            listed.index = std::make_shared<const BackupIndex>(BackupIndex::parse(container.read(path)));
    } catch (const Error& error) {
        throw error.in(path);
    }
    return listed;
}

std::shared_ptr<const Backup> BackupOpener::open_chain(const std::string& root, const Storage& container,
                                                       size_t length) {
    if (length > max_backup_chain)
        throw Error::refused("the chain of base backups is longer than " + std::to_string(max_backup_chain)).in(root);
    Listed& listed = listed_at(root, container);
    if (!listed.backup) {
        const bool needs_base =
            std::ranges::any_of(listed.index->files, [](const auto& file) { return file.second.base_size != 0; });
        listed.backup =
            std::make_shared<const Backup>(root, with_uploaded_files(root, container, unpacked_), listed.index,
                                           needs_base ? open_base(root, *listed.index, length) : nullptr, keys_);
    }
    return listed.backup;
}

std::shared_ptr<const Backup> BackupOpener::open_base(const std::string& root, const BackupIndex& index,
                                                      size_t length) {
    std::string stranger;
    for (const std::string& place : places_of_base(root, index.base_path)) {
        const Storage container = is_directory(place) ? Storage() : archive_at(place);
        if (!holds_backup_index(place, container))
            continue;
        if (listed_at(place, container).index->uuid == index.base_uuid)
            return open_chain(place, container, length + 1);
        stranger = "; " + place + " is another backup";
    }
    throw Error::unreadable("this backup is incremental, and its base " + quote(index.base_path) + " with the UUID " +
                                quote(index.base_uuid) + " was not found" + stranger,
                            "say where the base is with --base-backup PATH")
        .in(root);
}

bool holds_backup_index(const std::string& directory, const Storage& storage) {
    return storage.file_size(directory + '/' + std::string(backup_index_file)).has_value();
}

} // namespace parts
