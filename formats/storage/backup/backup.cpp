#include "formats/storage/backup/backup.h"

#include <algorithm>

namespace parts {
namespace {

Error will_not_restore(std::string cause, const std::string& path) {
    return Error::damaged(std::move(cause), "copy the backup again, or use another").in(path);
}

Error wrong_stored_size(const std::string& holder, uint64_t found, uint64_t listed, const std::string& path) {
    return will_not_restore((holder == path ? "the file" : holder + ", which holds its bytes,") + " has " +
                                std::to_string(found) + " bytes, but the backup lists " + std::to_string(listed),
                            path);
}

} // namespace

Backup::Backup(std::string root, Storage container, std::shared_ptr<const BackupIndex> index,
               std::shared_ptr<const Backup> base, EncryptionKeys keys)
    : root_(std::move(root)), container_(std::move(container)), index_(std::move(index)), base_(std::move(base)),
      keys_(std::move(keys)), has_encrypted_files_(std::ranges::any_of(
                                  index_->files, [](const auto& file) { return file.second.is_encrypted; })) {}

StorageTraits Backup::traits() const {
    return {.is_backup = true, .is_encrypted = has_encrypted_files_, .has_local_directories = false};
}

EntryKind Backup::kind_of(const std::string& path) const {
    return is_within(path, root_) ? index_->files.kind_of(path_below(path, root_)) : EntryKind::missing;
}

std::vector<DirectoryEntry> Backup::list(const std::string& directory) const {
    return index_->files.list(path_below(directory, root_));
}

std::optional<uint64_t> Backup::file_size(const std::string& path) const {
    const BackupIndex::File* file = index_->files.find_file(path_below(path, root_));
    if (file != nullptr && file->fault && file->fault->kind != ErrorKind::damaged)
        throw file->fault->in(path);
    const auto holders = file != nullptr ? holders_of(*file) : std::nullopt;
    if (!holders)
        return std::nullopt;
    uint64_t total = 0;
    for (const Holder& holder : *holders) {
        const std::optional<uint64_t> size = holder.file.storage.file_size(holder.file.path);
        if (!size)
            return std::nullopt;
        total += *size;
    }
    return file->is_encrypted ? decrypted_size(total) : total;
}

std::shared_ptr<const ReadableFile> Backup::open(const std::string& path) const {
    const BackupIndex::File* file = index_->files.find_file(path_below(path, root_));
    if (file == nullptr)
        throw no_such_file(path);
    return file->is_encrypted ? decrypt_file(open_stored(*file, path), keys_) : open_stored(*file, path);
}

void Backup::expect_reading(const std::string& path) const {
    index_->files.visit_within(path_below(path, root_), [&](const BackupIndex::File& file) {
        for (const auto& [stored, size] : holders_of(file).value_or(std::vector<Holder>()))
            if (!stored.storage.is_local() && stored.storage.file_size(stored.path) <= size)
                stored.storage.files().expect_reading(stored.path);
    });
}

void Backup::verify_size(const BackupIndex::File& file, const std::string& path) const {
    if (const uint64_t found = open_stored(file, path)->size(); found != file.size)
        throw wrong_stored_size(path, found, file.size, path);
}

bool Backup::has_listed_checksum(const BackupIndex::File& file, const std::string& path) const {
    FileHasher hasher;
    open_stored(file, path)->read_in_chunks([&](std::string_view chunk) { hasher.update(chunk); });
    return hasher.hash() == file.checksum;
}

std::optional<std::vector<Backup::Holder>> Backup::holders_of(const BackupIndex::File& file) const {
    std::vector<Holder> holders;
    const BackupIndex::File* share = &file;
    for (const Backup* backup = this; share != nullptr; backup = backup->base_.get()) {
        if (share->fault)
            break;
        if (share->size > share->base_size)
            holders.push_back(
                {{backup->root_ + '/' + share->data_file, backup->container_}, share->size - share->base_size});
        if (share->base_size == 0)
            return std::vector(holders.rbegin(), holders.rend());
        share = backup->base_->find_content(share->base_size, share->base_checksum);
    }
    return std::nullopt;
}

const BackupIndex::File* Backup::find_content(uint64_t size, Hash128 checksum) const {
    std::call_once(contents_indexed_, [&] {
        for (const auto& [name, file] : index_->files)
            contents_.try_emplace({file.size, file.checksum.low, file.checksum.high}, &file);
    });
    const auto found = contents_.find({size, checksum.low, checksum.high});
    return found == contents_.end() ? nullptr : found->second;
}

std::shared_ptr<const ReadableFile> Backup::open_stored(const BackupIndex::File& file, const std::string& path) const {
    if (file.fault)
        throw file.fault->in(path);
    const auto holders = holders_of(file);
    if (!holders)
        throw will_not_restore("the backup leaves this file to its base, which does not list it", path);
    std::vector<FilePiece> pieces;
    for (const auto& [stored, listed] : *holders) {
        const std::optional<uint64_t> size = stored.storage.file_size(stored.path);
        if (!size)
            throw will_not_restore(stored.path == path ? "the backup lists this file, but it is missing"
                                                       : stored.path + ", which holds its bytes, is missing",
                                   path);
        // What is left of a short file may yet be salvaged.
        if (*size > listed || (*size < listed && holders->size() > 1))
            throw wrong_stored_size(stored.path, *size, listed, path);
        pieces.push_back({stored.storage.open(stored.path), 0, *size});
    }
    return join_pieces(path, std::move(pieces));
}

} // namespace parts
