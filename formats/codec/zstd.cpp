#include "formats/codec/method.h"

#include <memory>
#include <zstd.h>

// Must agree with ClickHouse's CompressionCodecZSTD.

namespace parts {
namespace {

/// Each thread keeps one context of each kind: setting one up costs more than a small block does.
template <class Context, Context* (*create)(), size_t (*destroy)(Context*)>
Context* thread_context() {
    thread_local const std::unique_ptr<Context, decltype(destroy)> context(create(), destroy);
    if (!context)
        throw std::bad_alloc();
    return context.get();
}

/// A second argument, kept as the variant, turns on long-range matching in a window of that many bits.
Compressor::Step bind_zstd(const CodecStep& declared, const Type* /*items*/) {
    return {.variant = static_cast<uint8_t>(codec_argument(declared, 1, 0, 31).value_or(0)),
            .level = codec_argument(declared, 0, ZSTD_minCLevel(), ZSTD_maxCLevel()).value_or(1)};
}

void encode_zstd(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    auto* context = thread_context<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>();
    ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, step.level);
    if (step.variant != 0) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
        ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, step.variant);
    }
    const size_t bound = ZSTD_compressBound(plain.size());
    const size_t start = out.size();
    const size_t written = ZSTD_compress2(context, out.extend(bound), bound, plain.data(), plain.size());
    if (ZSTD_isError(written) != 0)
        throw Error::output(std::string("ZSTD cannot compress a block: ") + ZSTD_getErrorName(written),
                            "free some memory and try again");
    out.resize(start + written);
}

void decode_zstd(std::string_view payload, std::span<char> plain) {
    auto* context = thread_context<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>();
    if (ZSTD_decompressDCtx(context, plain.data(), plain.size(), payload.data(), payload.size()) != plain.size())
        throw bad_payload("ZSTD");
}

} // namespace

const CodecMethod zstd_codec{.name = "ZSTD",
                             .byte = 0x90,
                             .general_purpose = true,
                             .max_expansion = ZSTD_BLOCKSIZE_MAX / 4,
                             .bind = bind_zstd,
                             .encode = encode_zstd,
                             .decode = decode_zstd};

} // namespace parts
