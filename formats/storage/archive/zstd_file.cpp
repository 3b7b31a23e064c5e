#include "formats/storage/archive/zstd_file.h"

#include "formats/base/error.h"
#include "formats/base/memory.h"

#include <zstd.h>
#include <zstd_errors.h>

namespace parts {

bool ZstdFile::has_magic(const std::string& path) {
    const InputFile file(path);
    uint32_t magic = 0;
    if (file.size() >= sizeof magic)
        file.read(0, reinterpret_cast<char*>(&magic), sizeof magic);
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

ZstdFile::ZstdFile(std::string path) : file_(std::move(path)), decoder_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!decoder_)
        throw std::bad_alloc();
    ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    output_.resize(ZSTD_DStreamOutSize());
}

std::string_view ZstdFile::next() {
    const auto damaged = [&](const std::string& reason) {
        return Error::damaged("the archive is damaged: " + reason, "copy it again, or use another backup")
            .in(file_.path());
    };
    ZSTD_outBuffer out{output_.data(), output_.size(), 0};
    while (out.pos == 0) {
        if (input_used_ == input_.size()) {
            input_.resize(std::min<uint64_t>(ZSTD_DStreamInSize(), file_.size() - bytes_read_));
            file_.read(bytes_read_, input_.data(), input_.size());
            bytes_read_ += input_.size();
            input_used_ = 0;
        }
        if (input_.empty() && !is_within_frame_)
            break;
        ZSTD_inBuffer in{input_.data(), input_.size(), input_used_};
        const size_t status = ZSTD_decompressStream(decoder_.get(), &out, &in);
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
            throw std::bad_alloc();
        if (ZSTD_isError(status) != 0)
            throw damaged(ZSTD_getErrorName(status));
        if (input_.empty() && out.pos == 0)
            throw damaged("it is cut short");
        input_used_ = in.pos;
        is_within_frame_ = status != 0;
    }
    // The window takes memory only as it fills.
    bytes_decoded_ += out.pos;
    const uint64_t window = std::min<uint64_t>(ZSTD_sizeof_DCtx(decoder_.get()), bytes_decoded_);
    if (window > memory_budget().most_bytes())
        throw Error::refused("the archive's zstd window does not fit in the memory that may be used",
                             "raise --memory-limit, or unpack the archive with zstd -d --long=31")
            .in(file_.path());
    return {output_.data(), out.pos};
}

} // namespace parts
