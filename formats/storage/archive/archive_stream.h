#pragma once

#include "formats/base/error.h"
#include "formats/storage/archive/zstd_file.h"

#include <functional>
#include <memory>

struct archive;

namespace parts {

/// Goes through a zip or tar file from its start. Failures are Errors that name the file.
class ArchiveStream {
public:
    struct Header {
        std::string name;        ///< As stored, and so untrusted.
        std::string link_target; ///< Of a hard link.
        bool is_file = false;
        bool is_directory = false;
        bool is_symlink = false;
        uint64_t size = 0;
        /// Where the bytes lie in the file, if they lie there as they are.
        std::optional<uint64_t> offset;
    };

    explicit ArchiveStream(std::string path);
    ArchiveStream(const ArchiveStream&) = delete;
    ArchiveStream& operator=(const ArchiveStream&) = delete;

    /// Moves to the next member. Nothing after the last. A tar file that lacks its end marker is damaged.
    std::optional<Header> next();
    /// How many times `next` has given a member.
    [[nodiscard]] size_t position() const { return position_; }
    /// Whether it can pass over a member without unpacking it. Known after the first member.
    [[nodiscard]] bool can_skip() const;
    /// Gives `visit` the current member's bytes, and never more than `size`: a member of another size is damage.
    void read(uint64_t size, const std::function<void(std::string_view)>& visit);

private:
    [[nodiscard]] bool is_tar() const;
    void verify_tar_end() const;
    [[noreturn]] void fail() const;
    [[nodiscard]] Error damage(const std::string& reason) const;

    std::string path_;
    std::optional<ZstdFile> zstd_;
    std::exception_ptr zstd_failure_;
    std::unique_ptr<archive, int (*)(archive*)> reader_;
    size_t position_ = 0;
    std::string member_;
    bool has_password_ = false;
    bool is_sparse_ = false;
};

} // namespace parts
