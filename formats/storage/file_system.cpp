#include "formats/storage/file_system.h"

#include <algorithm>

namespace parts {
namespace {

class JoinedFile final : public ReadableFile {
public:
    JoinedFile(std::string path, std::vector<FilePiece> pieces)
        : ReadableFile(std::move(path)), pieces_(std::move(pieces)) {
        for (const FilePiece& piece : pieces_)
            starts_.push_back(starts_.back() + piece.size);
    }

    [[nodiscard]] uint64_t size() const override { return starts_.back(); }

    void read(uint64_t offset, char* out, size_t count) const override {
        require_within_file(*this, offset, count);
        for (size_t i = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1; count != 0; ++i) {
            const size_t step = std::min<uint64_t>(count, starts_[i + 1] - offset);
            pieces_[i].file->read(pieces_[i].offset + (offset - starts_[i]), out, step);
            offset += step;
            out += step;
            count -= step;
        }
    }

private:
    std::vector<FilePiece> pieces_;
    std::vector<uint64_t> starts_{0};
};

class MemoryFile final : public ReadableFile {
public:
    MemoryFile(std::string path, std::string bytes) : ReadableFile(std::move(path)), bytes_(std::move(bytes)) {}

    [[nodiscard]] uint64_t size() const override { return bytes_.size(); }

    void read(uint64_t offset, char* out, size_t count) const override {
        require_within_file(*this, offset, count);
        bytes_.copy(out, count, std::min<uint64_t>(offset, bytes_.size()));
    }

private:
    std::string bytes_;
};

class SingleFile final : public FileSystem {
public:
    explicit SingleFile(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)) {}

    [[nodiscard]] StorageTraits traits() const override { return {.has_local_directories = false}; }
    [[nodiscard]] EntryKind kind_of(const std::string& /*path*/) const override { return EntryKind::file; }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& /*directory*/) const override { return {}; }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& /*path*/) const override {
        return file_->size();
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& /*path*/) const override { return file_; }

private:
    std::shared_ptr<const ReadableFile> file_;
};

} // namespace

std::string FileSystem::read(const std::string& path) const {
    const std::shared_ptr<const ReadableFile> file = open(path);
    require_within_limit(file->size(), max_whole_file_bytes, path);
    // Grows with the bytes that are really there: the size may be only a claim.
    std::string content;
    file->read_in_chunks([&](std::string_view chunk) { content += chunk; });
    return content;
}

std::shared_ptr<const ReadableFile> join_pieces(std::string path, std::vector<FilePiece> pieces) {
    return std::make_shared<const JoinedFile>(std::move(path), std::move(pieces));
}

std::shared_ptr<const ReadableFile> file_in_memory(std::string path, std::string bytes) {
    return std::make_shared<const MemoryFile>(std::move(path), std::move(bytes));
}

StoredFile stored_text(std::string path, std::string text) {
    const Storage storage(std::make_shared<const SingleFile>(file_in_memory(path, std::move(text))));
    return {std::move(path), storage};
}

void require_within_file(const ReadableFile& file, uint64_t offset, size_t count) {
    if (count != 0 && (offset > file.size() || count > file.size() - offset))
        throw Error::damaged("the file ends too early").in(file.path()).at(std::max(offset, file.size()));
}

Error no_such_file(const std::string& path) {
    return Error::damaged("no such file or directory", "check the path, or restore it from a replica or a backup")
        .in(path);
}

bool is_within(std::string_view path, std::string_view directory) {
    return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

std::string_view path_below(std::string_view path, std::string_view directory) {
    return path.substr(std::min(directory.size() + 1, path.size()));
}

bool is_plain_relative_path(std::string_view path) {
    for (size_t start = 0; start <= path.size();) {
        const size_t end = std::min(path.find('/', start), path.size());
        if (!is_plain_file_name(path.substr(start, end - start)))
            return false;
        start = end + 1;
    }
    return true;
}

} // namespace parts
