#pragma once

#include "formats/storage/file.h"

struct ZSTD_DCtx_s;

namespace parts {

/// Decompresses a local zstd file from its start. libarchive's own filter rejects the windows of `zstd --long`.
class ZstdFile {
public:
    static bool has_magic(const std::string& path);

    explicit ZstdFile(std::string path);

    /// The next bytes, which hold until the next call. Empty at the end. Errors name the file.
    std::string_view next();

private:
    InputFile file_;
    std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decoder_;
    Bytes input_, output_;
    size_t input_used_ = 0;
    uint64_t bytes_read_ = 0, bytes_decoded_ = 0;
    bool is_within_frame_ = false;
};

} // namespace parts
