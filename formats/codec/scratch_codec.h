#pragma once

#include "formats/base/buffer.h"

namespace parts {

/// Appends a block for `decompress_block` that is read once and thrown away, so speed counts for more than size.
void compress_scratch(std::string_view plain, Bytes& out);

} // namespace parts
