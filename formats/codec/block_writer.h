#pragma once

#include "formats/codec/codec.h"

namespace parts {

/// Appends one whole block: checksum, header and payload.
void append_block(const Compressor& compressor, std::string_view plain, Bytes& out);
/// `plain` as blocks of at most `block_bytes` each.
std::string compress_all(const Compressor& compressor, std::string_view plain, size_t block_bytes);

} // namespace parts
