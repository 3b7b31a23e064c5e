#pragma once

#include "formats/codec/codec.h"

#include <functional>

namespace parts {

/// Appends one whole block: checksum, header and payload.
void append_block(const Compressor& compressor, std::string_view plain, Bytes& out);
/// The same for a payload that `write_payload` appends.
void append_block(uint8_t method, size_t plain_bytes, Bytes& out, const std::function<void()>& write_payload);
/// All of an LZ4 block without matches but its end, which is `plain` itself.
Bytes head_of_literal_block(std::string_view plain);
/// `plain` as blocks of at most `block_bytes` each.
std::string compress_all(const Compressor& compressor, std::string_view plain, size_t block_bytes);

} // namespace parts
