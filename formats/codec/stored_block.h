#pragma once

#include "formats/base/error.h"
#include "formats/codec/codec.h"

namespace parts {

/// The checksum and the header that stand before a block's payload.
constexpr size_t block_frame_bytes = block_checksum_bytes + block_header_bytes;

/// The bytes that a block takes with its frame, given the start of it and the bytes left in the file.
/// Throws a damaged Error unless it fits.
uint64_t stored_block_size(std::string_view start, uint64_t bytes_left);

/// The codecs of the block whose frame, and what follows, is in `start`, in the order applied: "Delta", "ZSTD".
std::vector<std::string> stored_method_names(std::string_view start);

/// Verifies the checksum of a whole block, which is followed by `buffer_padding` readable bytes, and decompresses it.
void unpack_block(std::string_view stored, Bytes& plain);
/// The same, but a block that holds its content as it is gives that, and leaves `buffer` alone.
std::string_view content_of_block(std::string_view stored, Bytes& buffer);
/// What the header of a whole block claims.
uint64_t plain_size_of_block(std::string_view stored);
/// Only verifies the checksum of a whole block.
void verify_block(std::string_view stored);

} // namespace parts
