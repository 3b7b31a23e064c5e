#include "formats/storage/archive/text_stream.h"

#include "formats/storage/file.h"
#include "formats/storage/file_system.h"

#include <archive.h>

namespace parts {

TextStream::TextStream(std::string path) : path_(std::move(path)), reader_(archive_read_new(), archive_read_free) {
    constexpr size_t block_bytes = 64 << 10;
    if (!path_exists(path_))
        throw no_such_file(path_);
    for (const auto support :
         {archive_read_support_format_empty, archive_read_support_format_raw, archive_read_support_filter_gzip,
          archive_read_support_filter_bzip2, archive_read_support_filter_xz})
        support(reader_.get());
    if (archive_read_open_filename(reader_.get(), path_.c_str(), block_bytes) != ARCHIVE_OK)
        fail();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    has_ended_ = status == ARCHIVE_EOF;
    if (!has_ended_ && status != ARCHIVE_OK)
        fail();
}

std::string_view TextStream::fetch() {
    const void* bytes = nullptr;
    size_t size = 0;
    while (size == 0 && !has_ended_) {
        la_int64_t offset = 0;
        const int status = archive_read_data_block(reader_.get(), &bytes, &size, &offset);
        has_ended_ = status == ARCHIVE_EOF;
        if (!has_ended_ && status != ARCHIVE_OK)
            fail();
    }
    return {static_cast<const char*>(bytes), has_ended_ ? 0 : size};
}

void TextStream::fail() const {
    const char* cause = archive_error_string(reader_.get());
    throw Error::unreadable(cause != nullptr ? cause : "it cannot be read to its end",
                            "check the file's permissions, and that it was written whole")
        .in(path_);
}

} // namespace parts
