#include "formats/storage/archive/archive_stream.h"

#include "formats/base/quoting.h"
#include "formats/storage/file_system.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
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
          archive_read_support_filter_lz4})
        support(reader_.get());
    // No exception may pass through the library's C code.
    const auto decompress = [](archive* /*reader*/, void* self, const void** bytes) -> la_ssize_t {
        auto& stream = *static_cast<ArchiveStream*>(self);
        try {
            const std::string_view next = stream.zstd_.value().next();
            *bytes = next.data();
            return static_cast<la_ssize_t>(next.size());
        } catch (...) {
            stream.zstd_failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    };
    if (ZstdFile::has_magic(path_))
        zstd_.emplace(path_);
    const int status = zstd_ ? archive_read_open(reader_.get(), this, nullptr, decompress, nullptr)
                             : archive_read_open_filename(reader_.get(), path_.c_str(), archive_block_bytes);
    if (status != ARCHIVE_OK)
        fail();
}

std::optional<ArchiveStream::Header> ArchiveStream::next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF) {
        if (is_tar())
            verify_tar_end();
        return std::nullopt;
    }
    // A warning is about a name that the locale cannot show.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        fail();
    ++position_;
    member_ = first_text(archive_entry_pathname(entry), archive_entry_pathname_utf8(entry));
    has_password_ = archive_entry_is_encrypted(entry) != 0;
    is_sparse_ = archive_entry_sparse_count(entry) != 0;
    Header header{.name = member_,
                  .link_target = first_text(archive_entry_hardlink(entry)),
                  .is_file = archive_entry_filetype(entry) == AE_IFREG,
                  .is_directory = archive_entry_filetype(entry) == AE_IFDIR,
                  .is_symlink = archive_entry_filetype(entry) == AE_IFLNK,
                  .size = static_cast<uint64_t>(archive_entry_size(entry))};
    if (is_tar() && can_skip() && !is_sparse_)
        header.offset = archive_filter_bytes(reader_.get(), 0);
    return header;
}

bool ArchiveStream::can_skip() const {
    return !zstd_ && archive_filter_code(reader_.get(), 0) == ARCHIVE_FILTER_NONE;
}

void ArchiveStream::read(uint64_t size, const std::function<void(std::string_view)>& visit) {
    if (has_password_)
        throw Error::refused("the archive has a password", "unpack it with the password first").in(path_);
    uint64_t done = 0;
    const auto fill_hole_up_to = [&](uint64_t end) {
        static constexpr std::array<char, archive_block_bytes> zeros{};
        while (done < end) {
            const size_t count = std::min<uint64_t>(zeros.size(), end - done);
            visit({zeros.data(), count});
            done += count;
        }
    };
    for (;;) {
        const void* bytes = nullptr;
        size_t count = 0;
        la_int64_t offset = 0;
        const int status = archive_read_data_block(reader_.get(), &bytes, &count, &offset);
        if (status == ARCHIVE_EOF)
            break;
        if (status != ARCHIVE_OK)
            fail();
        if (count == 0)
            continue;
        const auto start = static_cast<uint64_t>(offset);
        if (start < done || start > size || count > size - start)
            throw Error::damaged("the member " + quote(member_) + " outgrows its declared size", "use another backup")
                .in(path_);
        fill_hole_up_to(start);
        visit({static_cast<const char*>(bytes), count});
        done += count;
    }
    if (done != size && !is_sparse_)
        throw Error::damaged("the member " + quote(member_) + " is cut short", "use another backup").in(path_);
    fill_hole_up_to(size);
}

bool ArchiveStream::is_tar() const {
    return (archive_format(reader_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
}

/// The library takes the end of the file for the end of the archive, and so does it a header that has become zeros.
void ArchiveStream::verify_tar_end() const {
    const la_int64_t end = archive_filter_bytes(reader_.get(), 0);
    if (end == archive_read_header_position(reader_.get()))
        throw damage("it is cut short, since tar's end marker is missing");
    if (!can_skip())
        return;
    const std::shared_ptr<const ReadableFile> file = Storage().open(path_);
    const auto start = std::min<uint64_t>(end, file->size());
    join_pieces(path_, {{file, start, file->size() - start}})->read_in_chunks([&](std::string_view rest) {
        if (rest.find_first_not_of('\0') != std::string_view::npos)
            throw damage("more data follows what looks like its end");
    });
}

void ArchiveStream::fail() const {
    if (zstd_failure_)
        std::rethrow_exception(zstd_failure_);
    const std::string reason = first_text(archive_error_string(reader_.get()), "it ends too early");
    // The library's own faults have these numbers; any other is the system's.
    if (const int code = archive_errno(reader_.get()); code > 0 && code != EILSEQ && code != EINVAL) {
        errno = code;
        throw read_failure(path_);
    }
    if (reason.find("nsupported") != std::string::npos)
        throw Error::refused("the archive cannot be read: " + reason, "unpack it first").in(path_);
    throw damage(reason);
}

Error ArchiveStream::damage(const std::string& reason) const {
    const std::string place = position_ == 0 ? "" : " at or after its member " + quote(member_);
    return Error::damaged("the archive is damaged" + place + ": " + reason, "copy it again, or use another backup")
        .in(path_);
}

} // namespace parts
