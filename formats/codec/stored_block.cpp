#include "formats/codec/stored_block.h"

#include "formats/base/hash.h"
#include "formats/codec/method.h"

#include <fmt/core.h>

namespace parts {
namespace {

/// Returns the header and the payload.
std::string_view verify_checksum(std::string_view stored) {
    const std::string_view block = stored.substr(block_checksum_bytes);
    if (city_hash128(block) != load<Hash128>(stored.data()))
        throw Error::damaged("a block does not match its checksum");
    return block;
}

/// Whether the payload ends with all the plain bytes, as it does under LZ4 for data that has no matches.
bool holds_plain_bytes(uint8_t method, std::string_view payload, size_t plain_bytes) {
    constexpr size_t in_token = 15;
    if (method == none_codec.byte)
        return payload.size() == plain_bytes;
    if (method != lz4_codec.byte || plain_bytes < in_token)
        return false;
    const size_t last = 1 + (plain_bytes - in_token) / 255;
    return payload.size() == last + 1 + plain_bytes && payload[0] == '\xF0' &&
           payload.substr(1, last - 1).find_first_not_of('\xFF') == std::string_view::npos &&
           static_cast<uint8_t>(payload[last]) == (plain_bytes - in_token) % 255;
}

} // namespace

uint64_t stored_block_size(std::string_view start, uint64_t bytes_left) {
    if (bytes_left < block_frame_bytes)
        throw Error::damaged("the file ends inside a block's header");
    const uint64_t size = block_checksum_bytes + load<uint32_t>(start.data() + block_checksum_bytes + 1);
    if (size < block_frame_bytes || size > max_block_bytes)
        throw Error::damaged("a block's header is damaged: its size is impossible");
    if (size > bytes_left)
        throw Error::damaged(fmt::format("a block declares {} bytes but only {} remain", size, bytes_left));
    return size;
}

uint64_t plain_size_of_block(std::string_view stored) {
    return load<uint32_t>(&stored[block_checksum_bytes + 5]);
}

void verify_block(std::string_view stored) {
    verify_checksum(stored);
}

void unpack_block(std::string_view stored, Bytes& plain) {
    decompress_block(verify_checksum(stored), plain);
}

std::string_view content_of_block(std::string_view stored, Bytes& buffer) {
    const std::string_view block = verify_checksum(stored);
    const size_t plain_bytes = plain_size_of_block(stored);
    if (holds_plain_bytes(block[0], block.substr(block_header_bytes), plain_bytes))
        return block.substr(block.size() - plain_bytes);
    decompress_block(block, buffer);
    return view(buffer);
}

} // namespace parts
