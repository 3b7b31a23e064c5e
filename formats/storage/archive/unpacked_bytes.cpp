#include "formats/storage/archive/unpacked_bytes.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace parts {
namespace {

constexpr uint64_t max_unpacked_in_memory = 16 << 20;
constexpr uint64_t max_member_in_memory = 1 << 20;

std::string temporary_directory() {
    const char* named = std::getenv("TMPDIR");
    return named != nullptr && *named != '\0' ? named : "/tmp";
}

} // namespace

class NamelessFile final : public ReadableFile {
public:
    NamelessFile() : ReadableFile(temporary_directory()) {
        std::string name = path() + "/parts.XXXXXX";
        descriptor_ = mkostemp(name.data(), O_CLOEXEC);
        if (descriptor_ < 0)
            throw failure(errno);
        unlink(name.c_str());
    }
    ~NamelessFile() override { close(descriptor_); }

    [[nodiscard]] uint64_t size() const override { return size_; }

    void read(uint64_t offset, char* out, size_t count) const override {
        read_exactly(descriptor_, path(), offset, out, count);
    }

    /// The offset of `bytes` that are the caller's to write.
    uint64_t reserve(uint64_t bytes) {
        struct statvfs space{};
        // Some file systems, such as many of FUSE, report no size at all.
        if (fstatvfs(descriptor_, &space) == 0 && space.f_blocks != 0 &&
            bytes / std::max<uint64_t>(space.f_frsize, 1) > space.f_bavail)
            throw failure(ENOSPC);
        return size_.fetch_add(bytes);
    }

    void write(uint64_t offset, std::string_view bytes) const {
        if (!write_exactly(descriptor_, offset, bytes))
            throw failure(errno);
    }

private:
    /// The archive may well be sound.
    [[nodiscard]] Error failure(int code) const {
        return Error::unreadable("cannot unpack the archive here: " + std::generic_category().message(code),
                                 "set TMPDIR to a directory with room")
            .in(path());
    }

    int descriptor_ = -1;
    std::atomic<uint64_t> size_ = 0;
};

FilePiece UnpackedBytes::keep(ArchiveStream& stream, uint64_t size) {
    std::unique_lock lock(mutex_);
    if (size <= max_member_in_memory && bytes_in_memory_ + size <= max_unpacked_in_memory) {
        bytes_in_memory_ += size;
        lock.unlock();
        std::string bytes;
        bytes.reserve(size);
        stream.read(size, [&](std::string_view chunk) { bytes += chunk; });
        return {file_in_memory({}, std::move(bytes)), 0, size};
    }
    if (!file_)
        file_ = std::make_shared<NamelessFile>();
    lock.unlock();
    FilePiece piece{file_, file_->reserve(size), 0};
    stream.read(size, [&](std::string_view chunk) {
        file_->write(piece.offset + piece.size, chunk);
        piece.size += chunk.size();
    });
    return piece;
}

} // namespace parts
