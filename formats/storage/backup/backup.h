#pragma once

#include "formats/storage/backup/backup_index.h"
#include "formats/storage/encrypted.h"

#include <mutex>
#include <tuple>

namespace parts {

/// What BACKUP wrote, as RESTORE sees it. It stores equal files once, empty files not at all, and may leave files to a
/// base backup; its `.backup` file lists what belongs where.
class Backup final : public FileSystem {
public:
    /// `root` is the directory of `container` that holds `.backup`. `base` may be null if no entry needs it.
    Backup(std::string root, Storage container, std::shared_ptr<const BackupIndex> index,
           std::shared_ptr<const Backup> base, EncryptionKeys keys);

    [[nodiscard]] StorageTraits traits() const override;
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override;
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override;
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override;
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override;
    void expect_reading(const std::string& path) const override;

    [[nodiscard]] const std::string& root() const { return root_; }
    [[nodiscard]] const BackupIndex& index() const { return *index_; }
    /// Throws a damaged Error, which names `path`, unless all the entry's bytes are there.
    void verify_size(const BackupIndex::File& file, const std::string& path) const;
    /// Reads the entry's bytes.
    [[nodiscard]] bool has_listed_checksum(const BackupIndex::File& file, const std::string& path) const;

private:
    /// A file of a container, and how many of an entry's bytes it should hold.
    struct Holder {
        StoredFile file;
        uint64_t size = 0;
    };

    /// In the order of the bytes. Nothing for a bad entry, or if a base does not list its bytes.
    [[nodiscard]] std::optional<std::vector<Holder>> holders_of(const BackupIndex::File& file) const;
    [[nodiscard]] const BackupIndex::File* find_content(uint64_t size, Hash128 checksum) const;
    [[nodiscard]] std::shared_ptr<const ReadableFile> open_stored(const BackupIndex::File& file,
                                                                  const std::string& path) const;

    std::string root_;
    Storage container_;
    std::shared_ptr<const BackupIndex> index_;
    std::shared_ptr<const Backup> base_;
    EncryptionKeys keys_;
    bool has_encrypted_files_ = false;
    mutable std::once_flag contents_indexed_;
    mutable std::map<std::tuple<uint64_t, uint64_t, uint64_t>, const BackupIndex::File*> contents_;
};

} // namespace parts
