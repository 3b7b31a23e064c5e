#include "formats/storage/file.h"

#include "formats/base/context.h"
#include "formats/base/error.h"
#include "formats/storage/descriptor_pool.h"
#include "formats/storage/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace parts {
namespace {

/// O_NONBLOCK keeps a FIFO that stands in a file's place from blocking forever.
constexpr int stored_file_flags = O_RDONLY | O_NONBLOCK;

/// A scratch file holds rows of a table, and may lie in a directory that all users share.
constexpr unsigned owner_only = 0600;

std::string last_system_error() {
    return std::generic_category().message(errno);
}

Error unwritable(const std::string& path) {
    return Error::output("cannot write: " + last_system_error()).in(path);
}

/// After bytes [begin, end) of a file that is read straight through, asks for a large piece further on: the disk then
/// seeks seldom between the many files of a merge. Pages read once do not push out a server's. Both are only hints.
void read_ahead(int descriptor, uint64_t begin, uint64_t end) {
    constexpr uint64_t piece = 1 << 20;
    if (begin / piece == end / piece)
        return;
    if (begin < piece)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_NOREUSE);
    const auto from = static_cast<off_t>((begin / piece + 2) * piece);
    const auto count = static_cast<off_t>((end / piece - begin / piece) * piece);
    // Asking for a piece that is cached already costs half as much as reading it.
    char last = 0;
    const iovec probe{&last, 1};
    if (preadv2(descriptor, &probe, 1, from + count - 1, RWF_NOWAIT) != 1)
        posix_fadvise(descriptor, from, count, POSIX_FADV_WILLNEED);
}

/// Starts each finished piece on its way to the disk, and lets go of those that have had time to get there.
/// The sync at the end reports what fails.
void write_behind(int descriptor, uint64_t begin, uint64_t end) {
    constexpr uint64_t piece = 8 << 20;
    if (begin / piece == end / piece)
        return;
    const auto finished = static_cast<off_t>(begin / piece * piece);
    sync_file_range(descriptor, finished, static_cast<off_t>(end / piece * piece) - finished, SYNC_FILE_RANGE_WRITE);
    if (const off_t from = std::max<off_t>(finished - 4 * off_t{piece}, 0); finished != 0)
        posix_fadvise(descriptor, from, finished - from, POSIX_FADV_DONTNEED);
}

struct BriefDescriptor {
    int number;
    ~BriefDescriptor() {
        if (number >= 0)
            close(number);
    }
};

/// `descriptor` is negative if opening has just failed.
uint64_t size_of(int descriptor, const std::string& path) {
    struct stat status{};
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        throw read_failure(path);
    return status.st_size;
}

std::string_view without_trailing_slashes(std::string_view path) {
    while (path.size() > 1 && path.back() == '/')
        path.remove_suffix(1);
    return path;
}

} // namespace

void read_exactly(int descriptor, const std::string& path, uint64_t offset, char* out, size_t count) {
    for (size_t done = 0; done < count;) {
        const ssize_t got = pread(descriptor, out + done, count - done, static_cast<off_t>(offset + done));
        if (got == 0)
            throw Error::damaged("the file ends too early").in(path).at(offset + done);
        if (got < 0 && errno != EINTR)
            throw read_failure(path).at(offset + done);
        done += std::max<ssize_t>(got, 0);
    }
}

bool write_exactly(int descriptor, uint64_t offset, std::string_view bytes, std::string_view more) {
    while (!bytes.empty() || !more.empty()) {
        const std::array pieces{iovec{const_cast<char*>(bytes.data()), bytes.size()},
                                iovec{const_cast<char*>(more.data()), more.size()}};
        const ssize_t result = pwritev(descriptor, pieces.data(), pieces.size(), static_cast<off_t>(offset));
        if (result < 0 && errno != EINTR)
            return false;
        const size_t written = std::max<ssize_t>(result, 0);
        offset += written;
        more.remove_prefix(written - std::min(written, bytes.size()));
        bytes.remove_prefix(std::min(written, bytes.size()));
    }
    return true;
}

Error read_failure(const std::string& path) {
    return errno == ENOENT ? no_such_file(path) : Error::unreadable("cannot read: " + last_system_error()).in(path);
}

void require_within_limit(uint64_t bytes, uint64_t max_bytes, const std::string& path) {
    if (bytes > max_bytes)
        throw Error::refused("the file is larger than the limit of " + std::to_string(max_bytes) + " bytes",
                             "check that it is the right file")
            .in(path);
}

void ReadableFile::read_in_chunks(const std::function<void(std::string_view)>& visit) const {
    Bytes chunk;
    for (uint64_t at = 0, end = size(); at < end; at += chunk.size()) {
        chunk.resize(std::min<uint64_t>(end - at, 1 << 20));
        read(at, chunk.data(), chunk.size());
        visit(view(chunk));
    }
}

InputFile::InputFile(std::string path)
    : ReadableFile(std::move(path)), descriptor_(std::make_unique<PooledDescriptor>(stored_file_flags)) {}

InputFile::~InputFile() = default;

uint64_t InputFile::size() const {
    const PooledDescriptor::Use use(*descriptor_, path());
    return size_of(use.descriptor(), path());
}

void InputFile::read(uint64_t offset, char* out, size_t count) const {
    const PooledDescriptor::Use use(*descriptor_, path());
    if (use.descriptor() < 0)
        throw read_failure(path());
    read_ahead(use.descriptor(), offset, offset + count);
    read_exactly(use.descriptor(), path(), offset, out, count);
}

OutputFile::OutputFile(std::string path, bool is_scratch)
    : path_(std::move(path)),
      descriptor_(std::make_unique<PooledDescriptor>(O_WRONLY | O_CREAT | O_EXCL, is_scratch ? owner_only : 0666)),
      writes_behind_(!is_scratch && Context::current().will_sync) {
    append({});
}

OutputFile::~OutputFile() = default;

void OutputFile::append(std::string_view bytes, std::string_view more) {
    const PooledDescriptor::Use use(*descriptor_, path_);
    if (use.descriptor() < 0 || !write_exactly(use.descriptor(), size_, bytes, more))
        throw unwritable(path_);
    const uint64_t begin = std::exchange(size_, size_ + bytes.size() + more.size());
    if (writes_behind_)
        write_behind(use.descriptor(), begin, size_);
}

void OutputFile::close() {
    if (!descriptor_->close())
        throw unwritable(path_);
}

std::string read_file(const std::string& path, uint64_t max_bytes) {
    const BriefDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    require_within_limit(size_of(file.number, path), max_bytes, path);
    std::string content;
    std::array<char, 1 << 16> chunk; // NOLINT(*-member-init): read() fills what is used
    while (const ssize_t got = read(file.number, chunk.data(), chunk.size())) {
        if (got < 0 && errno != EINTR)
            throw read_failure(path);
        content.append(chunk.data(), std::max<ssize_t>(got, 0));
        require_within_limit(content.size(), max_bytes, path);
    }
    return content;
}

std::string read_stored_file(const std::string& path) {
    const BriefDescriptor file{open_descriptor(path, stored_file_flags)};
    // Most are smaller than a page. A read within one page falls short only at the end, so their size is not asked for.
    std::array<char, 4096> page; // NOLINT(*-member-init): pread() fills what is used
    const ssize_t got = file.number < 0 ? -1 : pread(file.number, page.data(), page.size(), 0);
    if (got >= 0 && static_cast<size_t>(got) < page.size())
        return {page.data(), static_cast<size_t>(got)};
    const uint64_t size = size_of(file.number, path);
    require_within_limit(size, max_whole_file_bytes, path);
    std::string content(size, '\0');
    read_exactly(file.number, path, 0, content.data(), content.size());
    return content;
}

void write_file(const std::string& path, std::string_view bytes) {
    OutputFile file(path);
    file.append(bytes);
    file.close();
}

std::vector<DirectoryEntry> list_directory(const std::string& path) {
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
    if (!directory)
        throw read_failure(path);
    std::vector<DirectoryEntry> entries;
    for (errno = 0; const dirent* entry = readdir(directory.get()); errno = 0) {
        const std::string name = entry->d_name;
        if (name == "." || name == "..")
            continue;
        const bool must_ask = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
        entries.push_back({name, must_ask ? is_directory(path + "/" + name) : entry->d_type == DT_DIR});
    }
    if (errno != 0)
        throw read_failure(path);
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
}

bool path_exists(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

bool is_directory(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string real_path(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path.c_str(), nullptr), std::free);
    if (!resolved)
        throw read_failure(path);
    return resolved.get();
}

bool is_plain_file_name(std::string_view name) {
    return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos &&
           name.find('\0') == std::string_view::npos;
}

std::string base_name(std::string_view path) {
    path = without_trailing_slashes(path);
    return std::string(path.substr(path.rfind('/') + 1));
}

std::string parent_path(std::string_view path) {
    path = without_trailing_slashes(path);
    const size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? "." : std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

} // namespace parts
