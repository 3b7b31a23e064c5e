#pragma once

#include "formats/base/byte_reader.h"

#include <memory>

struct archive;

namespace parts {

/// The bytes of a local file or a pipe, a piece at a time. Those of a gzip, bzip2 or xz stream come unpacked.
class TextStream final : public ByteReader {
public:
    explicit TextStream(std::string path);

private:
    std::string_view fetch() override;
    [[noreturn]] void fail() const;

    std::string path_;
    std::unique_ptr<archive, int (*)(archive*)> reader_;
    bool has_ended_ = false;
};

} // namespace parts
