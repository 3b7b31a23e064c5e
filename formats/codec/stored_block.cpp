#include "formats/codec/stored_block.h"

#include "formats/base/hash.h"

#include <fmt/core.h>

namespace parts {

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

void unpack_block(std::string_view stored, Bytes& plain) {
    const std::string_view block = stored.substr(block_checksum_bytes);
    if (city_hash128(block) != load<Hash128>(stored.data()))
        throw Error::damaged("a block does not match its checksum");
    decompress_block(block, plain);
}

} // namespace parts
