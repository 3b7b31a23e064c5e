#include "formats/codec/block_writer.h"

#include "formats/base/hash.h"
#include "formats/codec/lz4/encoders.h"
#include "formats/codec/method.h"

// Must agree with ClickHouse's CompressedWriteBuffer.

namespace parts {
namespace {

void append_with_checksum(Bytes& out, auto write_block) {
    const size_t start = out.size();
    out.extend(block_checksum_bytes);
    write_block();
    store(out.data() + start, city_hash128(view(out).substr(start + block_checksum_bytes)));
}

} // namespace

void append_block(const Compressor& compressor, std::string_view plain, Bytes& out) {
    append_with_checksum(out, [&] { compressor.compress(plain, out); });
}

void append_block(uint8_t method, size_t plain_bytes, Bytes& out, const std::function<void()>& write_payload) {
    append_with_checksum(out, [&] { append_with_header(method, plain_bytes, out, write_payload); });
}

Bytes head_of_literal_block(std::string_view plain) {
    Bytes head(block_checksum_bytes + block_header_bytes);
    append_literals_head(plain.size(), head);
    store_header(&head[block_checksum_bytes], lz4_codec.byte, head.size() - block_checksum_bytes + plain.size(),
                 plain.size());
    store(head.data(), city_hash128_of_joined(view(head).substr(block_checksum_bytes), plain));
    return head;
}

std::string compress_all(const Compressor& compressor, std::string_view plain, size_t block_bytes) {
    Bytes out;
    for (size_t at = 0; at < plain.size(); at += block_bytes)
        append_block(compressor, plain.substr(at, block_bytes), out);
    return std::string(view(out));
}

} // namespace parts
