#pragma once

#include "formats/base/error.h"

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
        uint64_t size = 0;
        /// Where the bytes lie in the file, if they lie there as they are.
        std::optional<uint64_t> offset;
    };

    explicit ArchiveStream(std::string path);

    /// Moves to the next member. Nothing after the last.
    std::optional<Header> next();
    /// How many times `next` has given a member.
    [[nodiscard]] size_t position() const { return position_; }
    /// Whether it can pass over a member without unpacking it. Known after the first member.
    [[nodiscard]] bool can_skip() const;
    /// Gives `visit` the current member's bytes, and never more than `size`: a member of another size is damage.
    void read(uint64_t size, const std::function<void(std::string_view)>& visit);

private:
    [[nodiscard]] Error failure() const;

    std::string path_;
    std::unique_ptr<archive, int (*)(archive*)> reader_;
    size_t position_ = 0;
    std::string member_;
    bool has_password_ = false;
};

} // namespace parts
