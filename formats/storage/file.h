#pragma once

#include "formats/base/buffer.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace parts {

/// The bytes of a file, wherever they are kept. Threads may share one. Failures are Errors that name the file.
class ReadableFile {
public:
    explicit ReadableFile(std::string path) : path_(std::move(path)) {}
    ReadableFile(const ReadableFile&) = delete;
    ReadableFile& operator=(const ReadableFile&) = delete;
    virtual ~ReadableFile() = default;

    /// For messages.
    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] virtual uint64_t size() const = 0;
    virtual void read(uint64_t offset, char* out, size_t count) const = 0;
    /// Calls `visit` with all the bytes, a bounded piece at a time.
    void read_in_chunks(const std::function<void(std::string_view)>& visit) const;

private:
    std::string path_;
};

/// A local file opened read-only. Any number may exist: descriptors come from a pool that stays below the
/// process's limit.
class InputFile final : public ReadableFile {
public:
    /// Opens nothing until the first read.
    explicit InputFile(std::string path);
    ~InputFile() override;

    [[nodiscard]] uint64_t size() const override;
    void read(uint64_t offset, char* out, size_t count) const override;

private:
    std::unique_ptr<class PooledDescriptor> descriptor_;
};

/// A new file, written from start to end through the same pool. Failures are output Errors.
class OutputFile {
public:
    /// Creates the file, which must not exist. A scratch file is soon read and removed, and need never reach the disk.
    explicit OutputFile(std::string path, bool is_scratch = false);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    [[nodiscard]] uint64_t size() const { return size_; }
    void append(std::string_view bytes, std::string_view more = {});
    /// The file is whole only after this: NFS and quotas may report a lost write as late as here.
    void close();

private:
    std::string path_;
    std::unique_ptr<class PooledDescriptor> descriptor_;
    bool writes_behind_;
    uint64_t size_ = 0;
};

constexpr uint64_t max_whole_file_bytes = uint64_t{1} << 30;

/// A whole file, or all that a pipe gives. Refuses more than `max_bytes`.
std::string read_file(const std::string& path, uint64_t max_bytes = max_whole_file_bytes);
/// The same for a file that a server wrote. It takes as many bytes as the file's size says, so a pipe or a device in
/// its place reads as empty, and never blocks.
std::string read_stored_file(const std::string& path);
/// Creates a file, which must not exist.
void write_file(const std::string& path, std::string_view bytes);

struct DirectoryEntry {
    std::string name;
    bool is_directory = false; ///< After following a symlink.
};

/// Sorted by name.
std::vector<DirectoryEntry> list_directory(const std::string& path);
bool path_exists(const std::string& path);
bool is_directory(const std::string& path);
/// Absolute, with symlinks resolved. The path must exist.
std::string real_path(const std::string& path);
/// Whether `name` stays inside the directory that it is joined to.
bool is_plain_file_name(std::string_view name);
/// The last component of a path, and what stands before it. Trailing slashes are ignored.
std::string base_name(std::string_view path);
std::string parent_path(std::string_view path);

} // namespace parts
