#include "formats/storage/archive/archive_stream.h"

#include "formats/base/quoting.h"
#include "formats/storage/file_system.h"

#include <archive.h>
#include <archive_entry.h>

#include <cerrno>

namespace parts {
namespace {

/// Each header of a plain tar costs one read of this size.
constexpr size_t archive_block_bytes = 16 << 10;

std::string first_text(const char* text, const char* otherwise = nullptr) {
    if (text != nullptr)
        return text;
    return otherwise != nullptr ? otherwise : "";
}

} // namespace

ArchiveStream::ArchiveStream(std::string path)
    : path_(std::move(path)), reader_(archive_read_new(), archive_read_free) {
    // Named one by one: some of the others start a program.
    for (const auto support :
         {archive_read_support_format_tar, archive_read_support_format_zip_seekable, archive_read_support_filter_gzip,
          archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_lzma,
          archive_read_support_filter_zstd, archive_read_support_filter_lz4})
        support(reader_.get());
    if (archive_read_open_filename(reader_.get(), path_.c_str(), archive_block_bytes) != ARCHIVE_OK)
        throw failure();
}

std::optional<ArchiveStream::Header> ArchiveStream::next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF)
        return std::nullopt;
    // A warning is about a name that the locale cannot show.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        throw failure();
    ++position_;
    member_ = first_text(archive_entry_pathname(entry), archive_entry_pathname_utf8(entry));
    has_password_ = archive_entry_is_encrypted(entry) != 0;
    Header header{.name = member_,
                  .link_target = first_text(archive_entry_hardlink(entry)),
                  .is_file = archive_entry_filetype(entry) == AE_IFREG,
                  .is_directory = archive_entry_filetype(entry) == AE_IFDIR,
                  .size = static_cast<uint64_t>(archive_entry_size(entry))};
    const bool is_tar = (archive_format(reader_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (is_tar && can_skip() && archive_entry_sparse_count(entry) == 0)
        header.offset = archive_filter_bytes(reader_.get(), 0);
    return header;
}

bool ArchiveStream::can_skip() const {
    return archive_filter_code(reader_.get(), 0) == ARCHIVE_FILTER_NONE;
}

void ArchiveStream::read(uint64_t size, const std::function<void(std::string_view)>& visit) {
    if (has_password_)
        throw Error::refused("the archive has a password", "unpack it with the password first").in(path_);
    Bytes chunk(std::min<uint64_t>(size, 256 << 10) + 1);
    uint64_t left = size;
    while (const la_ssize_t got = archive_read_data(reader_.get(), chunk.data(), chunk.size())) {
        if (got < 0)
            throw failure();
        if (static_cast<uint64_t>(got) > left)
            throw Error::damaged("the member " + quote(member_) + " outgrows its declared size", "use another backup")
                .in(path_);
        left -= got;
        visit({chunk.data(), static_cast<size_t>(got)});
    }
    if (left != 0)
        throw Error::damaged("the member " + quote(member_) + " is cut short", "use another backup").in(path_);
}

Error ArchiveStream::failure() const {
    const std::string reason = first_text(archive_error_string(reader_.get()), "it ends too early");
    // The library's own faults have these numbers; any other is the system's.
    if (const int code = archive_errno(reader_.get()); code > 0 && code != EILSEQ && code != EINVAL) {
        errno = code;
        return read_failure(path_);
    }
    if (reason.find("nsupported") != std::string::npos)
        return Error::refused("the archive cannot be read: " + reason, "unpack it first").in(path_);
    const std::string place = position_ == 0 ? "" : " at or after its member " + quote(member_);
    return Error::damaged("the archive is damaged" + place + ": " + reason, "copy it again, or use another backup")
        .in(path_);
}

} // namespace parts
