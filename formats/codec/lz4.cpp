#include "formats/codec/method.h"

#include <lz4.h>
#include <lz4hc.h>

// Must agree with ClickHouse's CompressionCodecLZ4.

namespace parts {
namespace {

/// Both codecs share a method byte and a format. A level above 0 selects the high-compression search, and one below 0
/// skips that many more bytes between tries.
void encode_lz4(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const int size = static_cast<int>(plain.size());
    const int bound = LZ4_compressBound(size);
    const size_t start = out.size();
    char* target = out.extend(bound);
    const int written = step.level <= 0 ? LZ4_compress_fast(plain.data(), target, size, bound, 1 - step.level)
                                        : LZ4_compress_HC(plain.data(), target, size, bound, step.level);
    if (written <= 0)
        throw Error::output("LZ4 cannot compress a block", "free some memory and try again");
    out.resize(start + written);
}

void decode_lz4(std::string_view payload, std::span<char> plain) {
    const int size = static_cast<int>(plain.size());
    if (LZ4_decompress_safe(payload.data(), plain.data(), static_cast<int>(payload.size()), size) != size)
        throw bad_payload("LZ4");
}

Compressor::Step bind_lz4hc(const CodecStep& declared, const Type* /*items*/) {
    const int level = codec_argument(declared, 0, 0, INT32_MAX).value_or(0);
    return {.level = level == 0 ? LZ4HC_CLEVEL_DEFAULT : level};
}

} // namespace

const CodecMethod lz4_codec{.name = "LZ4",
                            .byte = 0x82,
                            .general_purpose = true,
                            .max_expansion = 255,
                            .bind = [](const CodecStep&, const Type*) { return Compressor::Step{}; },
                            .encode = encode_lz4,
                            .decode = decode_lz4};

const CodecMethod lz4hc_codec{.name = "LZ4HC",
                              .byte = 0x82,
                              .general_purpose = true,
                              .max_expansion = 255,
                              .bind = bind_lz4hc,
                              .encode = encode_lz4,
                              .decode = decode_lz4};

} // namespace parts
