#pragma once

#include "formats/base/error.h"
#include "formats/codec/codec.h"

#include <optional>

namespace parts {

/// One codec. Adding a codec means one file that defines this, and one entry in the list in codec.cpp.
struct CodecMethod {
    std::string_view name;
    uint8_t byte = 0;
    /// Suits any bytes, so it also applies to sizes and null maps.
    bool general_purpose = false;
    /// No payload grows by a greater factor when decoded, so a larger claim is damage and gets no memory.
    uint64_t max_expansion = max_block_bytes;
    /// Reads the declared arguments. `items` is null only for a general-purpose codec.
    Compressor::Step (*bind)(const CodecStep& declared, const Type* items) = nullptr;
    /// Appends the payload.
    void (*encode)(const Compressor::Step& step, std::string_view plain, Bytes& out) = nullptr;
    /// Fills all of `plain`, or throws a damaged Error. Both are followed by `buffer_padding` bytes.
    void (*decode)(std::string_view payload, std::span<char> plain) = nullptr;
};

extern const CodecMethod none_codec, lz4_codec, lz4hc_codec, zstd_codec, delta_codec, double_delta_codec, gorilla_codec,
    t64_codec, gcd_codec, fpc_codec, alp_codec;

Error bad_payload(std::string_view codec);
Error unsuitable_codec(const CodecStep& declared, const Type& items);

/// The argument at `position`, if there is one. Throws a usage Error unless it is a number from `low` to `high`.
std::optional<int> codec_argument(const CodecStep& declared, size_t position, int low, int high);
/// Binds a codec whose only argument is the width of an item, which defaults to that of the type.
Compressor::Step bind_item_width(const CodecStep& declared, const Type* items);

/// Several codecs start with the item width and the leading bytes that make no whole item.
/// Appends that head, and returns the items.
std::string_view write_head(size_t width, std::string_view plain, Bytes& out);
/// Moves both arguments past the head, and returns the width.
size_t read_head(std::string_view codec, std::string_view& payload, std::span<char>& plain);

/// `bytes` counts the header and the payload.
inline void store_header(char* at, uint8_t method, size_t bytes, size_t plain_bytes) {
    store(at, method);
    store(at + 1, static_cast<uint32_t>(bytes));
    store(at + 5, static_cast<uint32_t>(plain_bytes));
}

template <class WritePayload>
void append_with_header(uint8_t method, size_t plain_bytes, Bytes& out, WritePayload&& write_payload) {
    const size_t start = out.size();
    out.extend(block_header_bytes);
    write_payload();
    store_header(&out[start], method, out.size() - start, plain_bytes);
}

/// Calls `body` with a zero of the unsigned type that is `width` bytes wide.
template <class Body>
void with_item_type(std::string_view codec, size_t width, Body&& body) {
    switch (width) {
    case 1: return body(uint8_t{});
    case 2: return body(uint16_t{});
    case 4: return body(uint32_t{});
    case 8: return body(uint64_t{});
    default: throw bad_payload(codec);
    }
}

} // namespace parts
