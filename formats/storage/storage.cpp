#include "formats/storage/storage.h"

#include "formats/storage/file_system.h"
#include "formats/storage/near_directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace parts {
namespace {

class LocalFiles final : public FileSystem {
public:
    [[nodiscard]] StorageTraits traits() const override { return {}; }

    [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
        const auto status = status_of(path);
        if (!status)
            return EntryKind::missing;
        return S_ISDIR(status->st_mode) ? EntryKind::directory : EntryKind::file;
    }

    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return list_directory(directory);
    }

    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const auto status = status_of(path);
        return status && S_ISREG(status->st_mode) ? std::optional<uint64_t>(status->st_size) : std::nullopt;
    }

    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        return std::make_shared<const InputFile>(path);
    }

    [[nodiscard]] std::string read(const std::string& path) const override { return read_stored_file(path); }

private:
    static std::optional<struct stat> status_of(const std::string& path) {
        struct stat status{};
        if (const auto [directory, rest] = NearDirectory::to(path); fstatat(directory, rest, &status, 0) == 0)
            return status;
        if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG)
            return std::nullopt;
        throw read_failure(path);
    }
};

const LocalFiles local_files;

} // namespace

// Owns nothing, so that copies of the usual storage count no references.
Storage::Storage() : files_(std::shared_ptr<const FileSystem>(), &local_files) {}

bool Storage::is_local() const {
    return files_.get() == &local_files;
}

StorageTraits Storage::traits() const {
    return files_->traits();
}

std::shared_ptr<const ReadableFile> Storage::open(const std::string& path) const {
    return files_->open(path);
}

std::string Storage::read(const std::string& path) const {
    return files_->read(path);
}

void Storage::link_or_copy(const std::string& path, const std::string& target) const {
    if (is_local() && link(real_path(path).c_str(), target.c_str()) == 0)
        return;
    OutputFile copy(target);
    open(path)->read_in_chunks([&](std::string_view chunk) { copy.append(chunk); });
    copy.close();
}

std::vector<DirectoryEntry> Storage::list(const std::string& directory) const {
    return files_->list(directory);
}

bool Storage::exists(const std::string& path) const {
    return files_->kind_of(path) != EntryKind::missing;
}

bool Storage::is_directory(const std::string& path) const {
    return files_->kind_of(path) == EntryKind::directory;
}

std::optional<uint64_t> Storage::file_size(const std::string& path) const {
    return files_->file_size(path);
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
