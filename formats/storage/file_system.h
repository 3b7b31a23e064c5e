#pragma once

#include "formats/base/error.h"
#include "formats/storage/storage.h"

#include <map>

namespace parts {

enum class EntryKind : uint8_t { missing, file, directory };

/// One kind of Storage, which says what the methods mean. Threads share it.
class FileSystem {
public:
    FileSystem() = default;
    FileSystem(const FileSystem&) = delete;
    FileSystem& operator=(const FileSystem&) = delete;
    virtual ~FileSystem() = default;

    [[nodiscard]] virtual StorageTraits traits() const = 0;
    [[nodiscard]] virtual EntryKind kind_of(const std::string& path) const = 0;
    [[nodiscard]] virtual std::vector<DirectoryEntry> list(const std::string& directory) const = 0;
    [[nodiscard]] virtual std::optional<uint64_t> file_size(const std::string& path) const = 0;
    [[nodiscard]] virtual std::shared_ptr<const ReadableFile> open(const std::string& path) const = 0;
    [[nodiscard]] virtual std::string read(const std::string& path) const;
    /// Says that this file, or all below this directory, may be read soon: a stream cannot go back for what it passed.
    virtual void expect_reading(const std::string& /*path*/) const {}
};

/// A stretch of a file.
struct FilePiece {
    std::shared_ptr<const ReadableFile> file;
    uint64_t offset = 0;
    uint64_t size = 0;
};

/// The pieces one after another, as the file `path`.
std::shared_ptr<const ReadableFile> join_pieces(std::string path, std::vector<FilePiece> pieces);
std::shared_ptr<const ReadableFile> file_in_memory(std::string path, std::string bytes);
/// A file that is `text`, under a path that is only for messages.
StoredFile stored_text(std::string path, std::string text);

Error no_such_file(const std::string& path);
/// What `errno` says of a call on `path` that has just failed.
Error read_failure(const std::string& path);
/// Throws a damaged Error if the file ends before these bytes do.
void require_within_file(const ReadableFile& file, uint64_t offset, size_t count);
/// `path` is for messages.
void read_exactly(int descriptor, const std::string& path, uint64_t offset, char* out, size_t count);
/// False, with `errno` set, if it failed.
bool write_exactly(int descriptor, uint64_t offset, std::string_view bytes, std::string_view more = {});
/// Refuses a file of more than `max_bytes`.
void require_within_limit(uint64_t bytes, uint64_t max_bytes, const std::string& path);

/// Whether `path` is `directory`, or lies below it.
bool is_within(std::string_view path, std::string_view directory);
/// What follows `directory` and a slash in a path that is within it.
std::string_view path_below(std::string_view path, std::string_view directory);
/// Whether the relative `path` stays inside the directory that it is joined to.
bool is_plain_relative_path(std::string_view path);

/// Files by their relative paths. A directory is whatever has a file below it, or is a key with a final slash.
template <class File>
struct FileTree : std::map<std::string, File, std::less<>> {
    [[nodiscard]] const File* find_file(std::string_view path) const {
        const auto found = this->find(path);
        return found == this->end() ? nullptr : &found->second;
    }

    /// The entries below a directory, at any depth.
    [[nodiscard]] auto below(std::string_view directory) const {
        const std::string name(directory);
        return name.empty() ? std::pair(this->begin(), this->end())
                            : std::pair(this->lower_bound(name + '/'), this->lower_bound(name + char{'/' + 1}));
    }

    [[nodiscard]] EntryKind kind_of(std::string_view path) const {
        const auto [first, last] = below(path);
        if (first != last || path.empty())
            return EntryKind::directory;
        return this->contains(path) ? EntryKind::file : EntryKind::missing;
    }

    [[nodiscard]] std::vector<DirectoryEntry> list(std::string_view directory) const {
        std::map<std::string_view, bool> names;
        for (auto [file, last] = below(directory); file != last; ++file) {
            const std::string_view rest = directory.empty() ? file->first : path_below(file->first, directory);
            if (const std::string_view name = rest.substr(0, rest.find('/')); !name.empty())
                names[name] |= name.size() < rest.size();
        }
        std::vector<DirectoryEntry> entries;
        entries.reserve(names.size());
        for (const auto& [name, is_directory] : names)
            entries.push_back({std::string(name), is_directory});
        return entries;
    }

    /// Calls `visit` with the file at `path`, or with each one below it.
    template <class Visit>
    void visit_within(std::string_view path, Visit visit) const {
        if (const File* file = find_file(path))
            visit(*file);
        for (auto [file, last] = below(path); file != last; ++file)
            visit(file->second);
    }
};

} // namespace parts
