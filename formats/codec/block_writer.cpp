#include "formats/codec/block_writer.h"

#include "formats/base/hash.h"

// Must agree with ClickHouse's CompressedWriteBuffer.

namespace parts {

void append_block(const Compressor& compressor, std::string_view plain, Bytes& out) {
    const size_t start = out.size();
    out.extend(block_checksum_bytes);
    compressor.compress(plain, out);
    store(out.data() + start, city_hash128(view(out).substr(start + block_checksum_bytes)));
}

std::string compress_all(const Compressor& compressor, std::string_view plain, size_t block_bytes) {
    Bytes out;
    for (size_t at = 0; at < plain.size(); at += block_bytes)
        append_block(compressor, plain.substr(at, block_bytes), out);
    return std::string(view(out));
}

} // namespace parts
